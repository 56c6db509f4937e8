/* Children by vfork, clone, a raw fork, popen, and an exec with a cleared environment.
 *
 * stdout: done
 * check: share by_vfork 17 7
 * check: share by_clone 17 7
 * check: share by_raw_fork 17 7
 * check: share by_popen 17 7
 * check: share by_bare_exec 17 7
 * check: share by_bare_system 17 7
 */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void by_vfork(void)
{
    burn(100);
}
FRAME int by_clone(void *unused)
{
    (void)unused;
    burn(100);
    return 0;
}
FRAME void by_raw_fork(void)
{
    burn(100);
}
FRAME void by_popen(void)
{
    burn(100);
}
FRAME void by_bare_exec(void)
{
    burn(100);
}
FRAME void by_bare_system(void)
{
    burn(100);
}
static void reap(long child)
{
    int status;
    CHECK(waitpid((pid_t)child, &status, 0) == child && status == 0);
}
static void run_by_vfork(const char *program, const char *word, char **environment)
{
    pid_t child = vfork(); /* NOLINT: that is what is being tested */
    if (child == 0) {
        execle(program, program, word, (char *)NULL, environment);
        _exit(127);
    }
    reap(child);
}
int main(int argc, char **argv)
{
    static _Alignas(16) char stack[64 << 10];
    if (argc > 1) {
        (*argv[1] == 'v'   ? by_vfork
         : *argv[1] == 'p' ? by_popen
         : *argv[1] == 'e' ? by_bare_exec
                           : by_bare_system)();
        return 0;
    }
    run_by_vfork(argv[0], "vfork", environ);
    run_by_vfork(argv[0], "exec", (char *[]){NULL});
    reap(clone(by_clone, stack + sizeof stack, SIGCHLD, NULL));
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        by_raw_fork();
        _exit(0);
    }
    reap(child);
    CHECK(pclose(popen("./children_of_all_kinds popen", "r")) == 0);
    CHECK(clearenv() == 0 && system("./children_of_all_kinds system") == 0 && !environ);
    puts("done");
    return 0;
}
