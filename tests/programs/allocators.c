/* Four threads allocate until the input ends. Prints the CPU time that they spent on it, in milliseconds. */
#include <pthread.h>

#include "tests/programs/common.h"

static volatile int finished;
FRAME void *allocate(void *used_ms)
{
    void *blocks[64] = {0};
    for (unsigned turn = 0; !finished; turn++) {
        free(blocks[turn % 64]);
        CHECK(blocks[turn % 64] = malloc(turn * 37 % 5000 + 1));
    }
    *(double *)used_ms = cpu_ms();
    return NULL;
}
int main(void)
{
    pthread_t threads[4];
    double used_ms[4], sum_ms = 0;
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, allocate, &used_ms[i]) == 0);
    puts("ready");
    fflush(stdout);
    CHECK(getchar() == EOF);
    finished = 1;
    for (int i = 0; i < 4; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        sum_ms += used_ms[i];
    }
    printf("%f\n", sum_ms);
    return 0;
}
