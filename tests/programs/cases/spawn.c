/* Children are started by fork and exec, by posix_spawn and through the shell.
 *
 * stdout: done
 * check: share main;via_exec 25 8
 * check: share main;via_spawn 25 8
 * check: share main;via_system 25 8
 * check: share main;in_parent 25 8
 */
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void via_exec(void)
{
    burn(180);
}
FRAME void via_spawn(void)
{
    burn(180);
}
FRAME void via_system(void)
{
    burn(180);
}
FRAME void in_parent(void)
{
    burn(180);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        if (!strcmp(argv[1], "exec"))
            via_exec();
        if (!strcmp(argv[1], "spawn"))
            via_spawn();
        if (!strcmp(argv[1], "system"))
            via_system();
        return 0;
    }
    int status;
    pid_t child = fork();
    if (child == 0) {
        execl(argv[0], argv[0], "exec", (char *)NULL);
        _exit(127);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);

    char *args[] = {argv[0], "spawn", NULL};
    CHECK(posix_spawn(&child, argv[0], NULL, NULL, args, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);

    CHECK(system("./spawn system") == 0);
    in_parent();
    puts("done");
    return 0;
}
