/* Taking a sample must not change errno, in the main thread or in a new one.
 *
 * interval: 500
 * stdout: done
 * check: share in_thread;watch_errno 50 10
 * check: share main;watch_errno 50 10
 */
#include <errno.h>
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void watch_errno(int value)
{
    volatile int *location = &errno;
    for (double end = cpu_ms() + 300; cpu_ms() < end;) {
        *location = value;
        for (int i = 0; i < 1000000; i++)
            CHECK(*location == value);
    }
}

FRAME void *in_thread(void *arg)
{
    watch_errno(EDOM);
    return arg;
}

int main(void)
{
    pthread_t thread;
    CHECK(errno == 0); /* C promises this at start-up */
    watch_errno(ERANGE);
    CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    puts("done");
    return 0;
}
