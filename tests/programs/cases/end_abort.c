/* The program aborts. The profile must cover it up to the last moment.
 *
 * signal: SIGABRT
 * stdout: leaving
 * check: share main;early 70 8
 * check: share main;late 30 8
 */
#include "tests/programs/common.h"

FRAME void early(void)
{
    burn(350);
}
FRAME void late(void)
{
    burn(150);
}

int main(void)
{
    early();
    puts("leaving");
    fflush(stdout);
    late();
    abort();
}
