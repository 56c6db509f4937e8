/* Before main it forks, runs a program, and waits for a line of input. */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

static pid_t child;
FRAME void in_child(void)
{
    burn(100);
}
FRAME void in_parent(void)
{
    burn(100);
}
__attribute__((constructor)) static void before_main(void)
{
    if ((child = fork()) == 0)
        return;
    CHECK(system("true") == 0);
    puts("ready");
    fflush(stdout);
    getchar();
}
int main(void)
{
    int status;
    if (!child) {
        in_child();
        return 0;
    }
    in_parent();
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    puts("done");
    return 0;
}
