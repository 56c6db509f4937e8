/* Workers run with every signal blocked, as in most thread pools. One inherits
 * the mask and one sets it for itself. Their time must not go to another thread.
 *
 * stdout: done
 * check: share inherits_mask 40 10
 * check: share sets_mask 40 10
 * check: share main;unmasked 20 10
 */
#include <pthread.h>
#include <signal.h>

#include "tests/programs/common.h"

static sigset_t all;

FRAME void *inherits_mask(void *arg)
{
    burn(280);
    return arg;
}

FRAME void *sets_mask(void *arg)
{
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    burn(280);
    return arg;
}

FRAME void unmasked(void)
{
    burn(140);
}

int main(void)
{
    pthread_t a, b;
    sigset_t before;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, &before) == 0);
    CHECK(pthread_create(&a, NULL, inherits_mask, NULL) == 0);
    CHECK(pthread_sigmask(SIG_SETMASK, &before, NULL) == 0);
    CHECK(pthread_create(&b, NULL, sets_mask, NULL) == 0);
    unmasked();
    CHECK(pthread_join(a, NULL) == 0 && pthread_join(b, NULL) == 0);
    puts("done");
    return 0;
}
