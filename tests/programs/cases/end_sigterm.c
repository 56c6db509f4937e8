/* The program is ended by SIGTERM, for which it has no handler.
 *
 * signal: SIGTERM
 * stdout: leaving
 * check: share main;early 70 8
 * check: share main;late 30 8
 */
#include <signal.h>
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
    kill(getpid(), SIGTERM);
    sleep(2);
    puts("survived");
    return 0;
}
