/* The main thread leaves first, and the last thread ends the process.
 *
 * stdout: done
 * check: share main;before 33 8
 * check: share survivor 67 8
 */
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void before(void)
{
    burn(120);
}
FRAME void *survivor(void *unused)
{
    burn(240);
    puts("done");
    return unused;
}
int main(void)
{
    pthread_t thread;
    before();
    CHECK(pthread_create(&thread, NULL, survivor, NULL) == 0);
    pthread_exit(NULL);
}
