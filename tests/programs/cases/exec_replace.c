/* An exec fails, then another replaces the process. All three stretches count,
 * and no timer or pending signal may kill the new image.
 *
 * exit: 3
 * stdout: replaced
 * check: share main;before_exec 33 8
 * check: share main;after_failed_exec 33 8
 * check: share main;new_image 33 8
 */
#include <errno.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void before_exec(void)
{
    burn(200);
}
FRAME void after_failed_exec(void)
{
    burn(200);
}
FRAME void new_image(void)
{
    burn(200);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        new_image();
        puts("replaced");
        return 3;
    }
    before_exec();
    CHECK(execl("./missing", "missing", (char *)NULL) == -1 && errno == ENOENT);
    after_failed_exec();
    execl(argv[0], argv[0], "again", (char *)NULL);
    return 1;
}
