/* A handler cleans up and raises the signal again, as SA_RESETHAND lets it.
 *
 * signal: SIGINT
 * stdout: cleaned up
 * check: chain main;work 90
 */
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void work(void)
{
    burn(150);
}
static void clean_up(int number)
{
    if (write(1, "cleaned up\n", 11) > 0)
        raise(number);
}
int main(void)
{
    struct sigaction action = {.sa_handler = clean_up, .sa_flags = (int)SA_RESETHAND};
    CHECK(sigaction(SIGINT, &action, NULL) == 0);
    work();
    raise(SIGINT);
    return 0;
}
