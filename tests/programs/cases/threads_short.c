/* 300 threads each live for 2 ms, which may be less than one kernel tick.
 * Together they still use three times the CPU of the main thread.
 *
 * stdout: done
 * check: share brief_task 75 10
 * check: share main;steady_work 25 10
 */
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void *brief_task(void *arg)
{
    burn(2);
    return arg;
}

FRAME void steady_work(void)
{
    burn(200);
}

int main(void)
{
    for (int batch = 0; batch < 100; batch++) {
        pthread_t threads[3];
        for (int i = 0; i < 3; i++)
            CHECK(pthread_create(&threads[i], NULL, brief_task, NULL) == 0);
        for (int i = 0; i < 3; i++)
            CHECK(pthread_join(threads[i], NULL) == 0);
    }
    steady_work();
    puts("done");
    return 0;
}
