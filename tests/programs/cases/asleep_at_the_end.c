/* Threads that are asleep when the process is killed are in the profile, one of them since before main.
 *
 * clock: wall
 * signal: SIGTERM
 * check: share on_condition;pthread_cond_wait 33 8
 * check: share since_constructor 33 8
 */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void *on_condition(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    while (pthread_cond_wait(&never, &mutex) == 0) {
    }
    return unused;
}
FRAME void *since_constructor(void *unused)
{
    sleep(30);
    puts("woken");
    fflush(stdout);
    return unused;
}
__attribute__((constructor)) static void start_early(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, since_constructor, NULL) == 0);
}
int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, on_condition, NULL) == 0 && usleep(400000) == 0);
    return raise(SIGTERM);
}
