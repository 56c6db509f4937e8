/* The program has used up its descriptors when it ends, and cannot raise the limit.
 *
 * stdout: done
 * check: chain main;work 85
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "tests/programs/common.h"

FRAME void work(void)
{
    burn(150);
}
int main(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
    CHECK(errno == EMFILE);
    work();
    puts("done");
    return 0;
}
