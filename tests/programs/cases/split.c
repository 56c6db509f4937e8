/* Two functions split the CPU time 75/25. The exit status is passed on.
 *
 * exit: 7
 * stdout: done
 * check: share hot_a 75 8
 * check: share hot_b 25 8
 * check: self hot_a 75 8
 * check: chain main;hot_* 90
 */
#include "tests/programs/common.h"

FRAME void hot_a(void)
{
    burn(450);
}
FRAME void hot_b(void)
{
    burn(150);
}

int main(void)
{
    hot_a();
    hot_b();
    puts("done");
    return 7;
}
