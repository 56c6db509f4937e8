/* Half of the CPU time is spent in the kernel. The user clock leaves it out.
 *
 * clock: user
 * stdout: done
 * check: share main;in_user 100 10
 * check: ratio in_kernel in_user 0 0.1
 */
#include <fcntl.h>
#include <unistd.h>

#include "tests/programs/common.h"

static char buffer[1 << 20];

FRAME void in_user(void)
{
    for (double end = cpu_ms() + 350; cpu_ms() < end;)
        for (int i = 0; i < 1000000; i++)
            __asm__ volatile("");
}

/* The kernel does the work of clearing the buffer. A signal may shorten a read. */
FRAME void in_kernel(int zero)
{
    for (double end = cpu_ms() + 350; cpu_ms() < end;)
        for (int i = 0; i < 16; i++)
            CHECK(read(zero, buffer, sizeof buffer) > 0);
}

int main(void)
{
    in_user();
    in_kernel(open("/dev/zero", O_RDONLY));
    puts("done");
    return 0;
}
