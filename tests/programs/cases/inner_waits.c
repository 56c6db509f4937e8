/* Waits that no interposer sees, on a mutex and inside stdio, are shown where they happen.
 *
 * clock: wall
 * stdout: done
 * check: share on_mutex 25 7
 * check: share main;in_stdio 25 7
 * check: share busy_after 25 7
 */
#include <pthread.h>
#include <unistd.h>

#include "tests/programs/common.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];
FRAME void on_mutex(void)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
}
FRAME void busy_after(void)
{
    for (double end = wall_ms() + 200; wall_ms() < end;)
        spin(1000);
}
FRAME void in_stdio(FILE *stream)
{
    char line[8];
    CHECK(fgets(line, sizeof line, stream));
}
static void *other(void *unused)
{
    on_mutex();
    busy_after();
    CHECK(write(ends[1], "\n", 1) == 1);
    return unused;
}
int main(void)
{
    pthread_t thread;
    CHECK(pipe(ends) == 0 && pthread_mutex_lock(&mutex) == 0 &&
          pthread_create(&thread, NULL, other, NULL) == 0);
    CHECK(usleep(200000) == 0 && pthread_mutex_unlock(&mutex) == 0);
    in_stdio(fdopen(ends[0], "r"));
    CHECK(pthread_join(thread, NULL) == 0);
    puts("done");
    return 0;
}
