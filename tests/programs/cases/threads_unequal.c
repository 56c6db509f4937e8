/* Eight threads do unequal work at once (one large, two medium, five small) while the main thread sleeps in a
 * join.
 *
 * stdout: done
 * check: share worker;large 40 10
 * check: share worker;medium 35 10
 * check: share worker;small 25 10
 * check: share main 0 5
 */
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void large(void)
{
    burn(320);
}
FRAME void medium(void)
{
    burn(140);
}
FRAME void small(void)
{
    burn(40);
}

FRAME void *worker(void *arg)
{
    long index = (long)arg;
    if (index == 0)
        large();
    else if (index < 3)
        medium();
    else
        small();
    return NULL;
}

int main(void)
{
    pthread_t threads[8];
    for (long i = 0; i < 8; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, (void *)i) == 0);
    for (int i = 0; i < 8; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    puts("done");
    return 0;
}
