/* wait and SIGCHLD must report the program's one child and no other.
 *
 * stdout: done
 * check: share main;first_half 50 8
 * check: share main;second_half 50 8
 */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

static volatile sig_atomic_t notices;

static void on_child(int signo)
{
    (void)signo;
    notices++;
}

FRAME void first_half(void)
{
    burn(250);
}
FRAME void second_half(void)
{
    burn(250);
}

int main(void)
{
    int status;
    CHECK(signal(SIGCHLD, on_child) != SIG_ERR);
    first_half();
    CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);

    pid_t child = fork();
    if (child == 0)
        _exit(9);
    CHECK(wait(&status) == child && WIFEXITED(status) && WEXITSTATUS(status) == 9);
    second_half();
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    CHECK(notices == 1);
    puts("done");
    return 0;
}
