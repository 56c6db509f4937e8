/* The program is ended by SIGKILL, as the out-of-memory killer would end it.
 *
 * signal: SIGKILL
 * stdout: leaving
 * no-profile: by_hand nothing inside the process runs after SIGKILL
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
    kill(getpid(), SIGKILL);
    return 0;
}
