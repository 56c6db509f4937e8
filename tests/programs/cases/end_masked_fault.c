/* A thread that blocks every signal crashes.
 *
 * signal: SIGSEGV
 * check: chain work 80
 */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

static int *volatile nowhere;
FRAME void work(void)
{
    burn(150);
}
static void *crash(void *unused)
{
    work();
    *nowhere = 1;
    return unused;
}
int main(void)
{
    sigset_t all;
    pthread_t thread;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0 && pthread_create(&thread, NULL, crash, NULL) == 0);
    return pthread_join(thread, NULL);
}
