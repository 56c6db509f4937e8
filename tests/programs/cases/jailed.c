/* A server's start: chroot into an empty folder, drop root, fork a worker.
 *
 * needs: root
 * stdout: done
 * check: share main;as_root 33 8
 * check: share main;in_jail 33 8
 * check: share main;in_worker 33 8
 */
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void as_root(void)
{
    burn(150);
}
FRAME void in_jail(void)
{
    burn(150);
}
FRAME void in_worker(void)
{
    burn(150);
}
int main(void)
{
    int status;
    as_root();
    CHECK(mkdir("jail", 0555) == 0 && chroot("jail") == 0 && chdir("/") == 0);
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    in_jail();
    if (fork() == 0) {
        in_worker();
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    puts("done");
    return 0;
}
