/* A thread that has run steadily has two timers, and neither may cut its next call short.
 *
 * interval: 250
 * stdout: done
 * check: chain main;steady 60
 */
#include <pthread.h>
#include <unistd.h>

#include "tests/programs/common.h"

enum { ROUNDS = 30, SIZE = 128 << 10 }; /* more than a pipe holds */

static int ends[2];

FRAME void steady(void)
{
    burn(15);
}
static void *drain(void *unused)
{
    static char bytes[SIZE / 4];
    while (read(ends[0], bytes, sizeof bytes) > 0)
        usleep(1000);
    return unused;
}
int main(void)
{
    static char bytes[SIZE];
    pthread_t reader;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, drain, NULL) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        steady();
        CHECK(write(ends[1], bytes, SIZE) == SIZE);
    }
    CHECK(close(ends[1]) == 0 && pthread_join(reader, NULL) == 0);
    puts("done");
    return 0;
}
