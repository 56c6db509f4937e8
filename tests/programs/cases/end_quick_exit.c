/* The program ends with quick_exit.
 *
 * exit: 4
 * check: chain main;work 90
 */
#include "tests/programs/common.h"

FRAME void work(void)
{
    burn(150);
}
int main(void)
{
    work();
    quick_exit(4);
}
