/* The program changes directory. Its own path and the profile's are both
 * relative, and must keep the meaning they had at the start.
 *
 * stdout: done
 * check: share main;before_move 50 8
 * check: share main;after_move 50 8
 */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void before_move(void)
{
    burn(250);
}
FRAME void after_move(void)
{
    burn(250);
}

int main(void)
{
    before_move();
    CHECK(mkdir("elsewhere", 0755) == 0);
    CHECK(chdir("elsewhere") == 0);
    after_move();
    puts("done");
    return 0;
}
