/* usage: shapes MS THREADS DEPTH PATHS [LIBRARY...]
 * Spends that much CPU time, split among the threads, DEPTH calls deep, in turn at the end of each of PATHS
 * distinct stacks and inside each library. Then prints its resident kilobytes, while the threads
 * still live. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "tests/programs/common.h"

#ifdef LIBRARY
FRAME void in_library(void)
{
    spin(20000);
}
#else
enum { MOST = 4096, PATH_BITS = 20 };

static double length_ms;
static long depth, paths, library_count;
static void (*library_calls[MOST])(void);
static pthread_barrier_t barrier;

static void branch(long path, int bits);

FRAME static void left(long path, int bits)
{
    branch(path, bits);
    NO_TAIL_CALL();
}

FRAME static void right(long path, int bits)
{
    branch(path, bits);
    NO_TAIL_CALL();
}

FRAME static void branch(long path, int bits)
{
    if (bits)
        (path & 1 ? left : right)(path >> 1, bits - 1);
    else
        spin(20000);
    NO_TAIL_CALL();
}

FRAME static void descend(long levels)
{
    if (levels > 1) {
        descend(levels - 1);
    } else {
        for (long turn = 0; turn % 16 || cpu_ms() < length_ms; turn++) {
            if (library_count)
                library_calls[turn % library_count]();
            else
                branch(turn % paths, paths > 1 ? PATH_BITS : 0);
        }
    }
    NO_TAIL_CALL();
}

static void *work(void *unused)
{
    descend(depth);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 5 && argc - 5 <= MOST);
    long threads = strtol(argv[2], NULL, 10);
    length_ms = strtod(argv[1], NULL) / (double)threads;
    depth = strtol(argv[3], NULL, 10);
    paths = strtol(argv[4], NULL, 10);
    for (; library_count < argc - 5; library_count++)
        CHECK(library_calls[library_count] =
                  (void (*)(void))dlsym(dlopen(argv[5 + library_count], RTLD_NOW), "in_library"));
    CHECK(pthread_barrier_init(&barrier, NULL, (unsigned)threads + 1) == 0);
    pthread_t thread;
    for (long i = 0; i < threads; i++)
        CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    pthread_barrier_wait(&barrier);
    FILE *status = fopen("/proc/self/smaps_rollup", "r");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "Rss:", 4) == 0)
            printf("%ld KB resident\n", strtol(line + 4, NULL, 10));
    return 0;
}
#endif
