/* Spends its time in known ways: phases COMPUTE_MS ALLOCATE_MS COPY_MS SLEEP_MS [kill] */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

static FRAME void compute(double ms)
{
    burn(ms);
}

static FRAME void allocate(double ms)
{
    void *volatile blocks[64] = {0};
    for (double end = cpu_ms() + ms; cpu_ms() < end;) {
        for (size_t i = 0; i < 20000; i++) {
            free(blocks[i % 64]);
            blocks[i % 64] = malloc(2000 + i % 61 * 16);
        }
    }
    for (size_t i = 0; i < 64; i++)
        free(blocks[i]);
}

static FRAME void copy(double ms)
{
    static char from[1 << 20], to[1 << 20];
    void *(*volatile unseen_copy)(void *, const void *, size_t) = memcpy;
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        for (int i = 0; i < 8; i++)
            unseen_copy(to, from, sizeof to);
}

static FRAME void nap(double ms)
{
    usleep((useconds_t)(ms * 1000));
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    CHECK(argc >= 5);
    compute(strtod(argv[1], NULL));
    allocate(strtod(argv[2], NULL));
    copy(strtod(argv[3], NULL));
    nap(strtod(argv[4], NULL));
    if (argc > 5)
        raise(SIGKILL);
    return 0;
}
