/* unshare(CLONE_NEWUSER) fails with EINVAL unless the process has one thread.
 * The kernel tests that first, so a refusal by local policy is not a failure.
 *
 * stdout: done
 * check: share main;outside 50 8
 * check: share main;inside 50 8
 */
#include <errno.h>
#include <sched.h>

#include "tests/programs/common.h"

FRAME void outside(void)
{
    burn(250);
}
FRAME void inside(void)
{
    burn(250);
}

int main(void)
{
    outside();
    CHECK(unshare(CLONE_NEWUSER) == 0 || errno != EINVAL);
    inside();
    puts("done");
    return 0;
}
