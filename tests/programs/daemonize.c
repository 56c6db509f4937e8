/* Becomes a daemon, which works, waits for the file "go" to appear, and makes the file "done". */
#include <fcntl.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void serve(void)
{
    burn(150);
}
int main(void)
{
    CHECK(daemon(1, 0) == 0);
    serve();
    for (int turn = 0; turn < 2000 && access("go", F_OK) != 0; turn++)
        usleep(10000);
    CHECK(system("true") == 0);
    return creat("done", 0644) < 0;
}
