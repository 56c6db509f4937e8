/* The program ends with _exit: no exit handlers run and stdio is not flushed.
 *
 * exit: 5
 * stdout: leaving
 * check: share main;early 70 8
 * check: share main;late 30 8
 */
#include <unistd.h>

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
    fputs("this stays in the buffer", stdout);
    _exit(5);
}
