/* Every descriptor above 2 is closed and the low numbers are reused for copies
 * of stdout, so a write to a stale descriptor shows up in the output.
 *
 * stdout: done
 * check: share main;before_close 50 8
 * check: share main;after_close 50 8
 */
#include <fcntl.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void before_close(void)
{
    burn(250);
}
FRAME void after_close(void)
{
    burn(250);
}

int main(void)
{
    before_close();
    closefrom(3);
    for (int fd = 3; fd < 128; fd++)
        CHECK(dup(STDOUT_FILENO) == fd);
    after_close();
    for (int fd = 3; fd < 128; fd++)
        CHECK(fcntl(fd, F_GETFD) == 0); /* still ours */
    puts("done");
    return 0;
}
