/* The program limits its address space and file size, uses most of what is left, and runs itself again.
 *
 * stdout: done
 * check: share main;first_image 50 10
 * check: share main;second_image 50 10
 */
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/programs/common.h"

enum { MB = 1 << 20 };
static void use_address_space(void)
{
    void *area = mmap(NULL, 36 * MB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && munmap(area, 36 * MB) == 0);
}
FRAME void first_image(void)
{
    use_address_space();
    burn(150);
}
FRAME void second_image(void)
{
    use_address_space();
    burn(150);
}
int main(int argc, char **argv)
{
    if (argc > 1) {
        second_image();
        puts("done");
        return 0;
    }
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){56 * MB, 56 * MB}) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MB, MB}) == 0);
    first_image();
    execl(argv[0], argv[0], "again", (char *)NULL);
    return 1;
}
