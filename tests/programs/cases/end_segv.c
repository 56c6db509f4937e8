/* The program crashes on a null pointer. It must still die of SIGSEGV, and the
 * profile must cover it up to the last moment.
 *
 * signal: SIGSEGV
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
FRAME void store(volatile int *where)
{
    *where = 1; /* NOLINT: the crash is the point */
}

int main(void)
{
    early();
    puts("leaving");
    fflush(stdout);
    late();
    store(NULL);
    return 0;
}
