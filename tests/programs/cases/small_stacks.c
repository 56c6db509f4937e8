/* Threads have the smallest stack allowed and use 6 KB of it, which leaves
 * little room for a signal frame and none for a greedy handler.
 *
 * stdout: done
 * check: share worker;with_buffer 75 10
 * check: share worker;without_buffer 25 10
 */
#include <limits.h>
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void with_buffer(void)
{
    volatile char buffer[6144];
    for (size_t i = 0; i < sizeof buffer; i++)
        buffer[i] = 'x';
    burn(150);
    for (size_t i = 0; i < sizeof buffer; i++)
        CHECK(buffer[i] == 'x');
}

FRAME void without_buffer(void)
{
    burn(50);
}

FRAME void *worker(void *arg)
{
    without_buffer();
    with_buffer();
    return arg;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_t threads[3];
    CHECK(pthread_attr_init(&attr) == 0);
    CHECK(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], &attr, worker, NULL) == 0);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    puts("done");
    return 0;
}
