/* A thread overflows its stack.
 *
 * signal: SIGSEGV
 * check: chain work 80
 */
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void work(void)
{
    burn(200);
}
FRAME int overflow(volatile int depth)
{
    volatile char pad[512];
    pad[0] = 1;
    return depth < 0 ? 0 : overflow(depth + 1) + pad[0];
}
static void *run(void *unused)
{
    work();
    overflow(0);
    return unused;
}
int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return pthread_join(thread, NULL);
}
