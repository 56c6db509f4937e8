/* usage: busy MS [THREADS]
 * Says "ready", then spends that much CPU time in each of its named threads, or else in the main one. */
#include <pthread.h>

#include "tests/programs/common.h"

static double length_ms;
FRAME void work(void)
{
    burn(length_ms);
}
static void *worker(void *name)
{
    pthread_setname_np(pthread_self(), name);
    work();
    return NULL;
}
int main(int argc, char **argv)
{
    static char names[64][16];
    pthread_t threads[64];
    int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    length_ms = strtod(argv[1], NULL);
    puts("ready");
    fflush(stdout);
    for (int i = 0; i < count; i++) {
        snprintf(names[i], sizeof names[i], "worker-%d", i % 64);
        CHECK(pthread_create(&threads[i], NULL, worker, names[i]) == 0);
    }
    if (!count)
        work();
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
