/* The program ends with no exit handlers, in the way that its argument names. It must still end that way, and
 * the profile must cover it up to the last moment.
 *
 * stdout: leaving
 * check: share main;early 70 8
 * check: share main;late 30 8
 *
 * case: end_abort
 * arguments: abort
 * signal: SIGABRT
 *
 * case: end_exit
 * arguments: _exit
 * exit: 5
 *
 * case: end_segv
 * arguments: crash
 * signal: SIGSEGV
 *
 * case: end_sigkill
 * arguments: kill
 * signal: SIGKILL
 * no-profile: by_hand nothing inside the process runs after SIGKILL
 *
 * case: end_sigterm
 * arguments: terminate
 * signal: SIGTERM
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/programs/common.h"

static int *volatile nowhere;

FRAME void early(void)
{
    burn(350);
}
FRAME void late(void)
{
    burn(150);
}

static void end(const char *way)
{
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "_exit") == 0)
        _exit(5);
    if (strcmp(way, "crash") == 0)
        *nowhere = 1;
    if (strcmp(way, "kill") == 0)
        kill(getpid(), SIGKILL);
    if (strcmp(way, "terminate") == 0)
        kill(getpid(), SIGTERM);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    early();
    puts("leaving");
    fflush(stdout);
    late();
    fputs("this stays in the buffer", stdout);
    end(argv[1]);
    sleep(2);
    return 0;
}
