/* All the work is done 1000 calls deep. Every frame and the root must be kept.
 *
 * stdout: 1000
 * check: share bottom 100 8
 * check: chain main;descend;bottom 90
 * check: depth descend 1000 90
 */
#include "tests/programs/common.h"

FRAME int bottom(void)
{
    burn(400);
    return 0;
}

FRAME int descend(int levels)
{
    int below = levels > 1 ? descend(levels - 1) : bottom();
    NO_TAIL_CALL();
    return below + 1;
}

int main(void)
{
    printf("%d\n", descend(1000));
    return 0;
}
