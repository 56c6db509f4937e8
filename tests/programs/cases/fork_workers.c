/* Three forked workers. What the parent did before the fork counts only once.
 *
 * stdout: done
 * check: share main;before_fork 25 8
 * check: share main;child_work 60 8
 * check: share main;after_fork 15 8
 */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void before_fork(void)
{
    burn(200);
}
FRAME void child_work(void)
{
    burn(160);
}
FRAME void after_fork(void)
{
    burn(120);
}

int main(void)
{
    pid_t workers[3];
    before_fork();
    for (int i = 0; i < 3; i++) {
        CHECK((workers[i] = fork()) >= 0);
        if (workers[i] == 0) {
            child_work();
            exit(10 + i);
        }
    }
    for (int i = 0; i < 3; i++) {
        int status;
        CHECK(waitpid(workers[i], &status, 0) == workers[i]);
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 10 + i);
    }
    after_fork();
    puts("done");
    return 0;
}
