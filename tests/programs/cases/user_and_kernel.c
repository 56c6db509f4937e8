/* Half of the CPU time is spent in the kernel. The default clock counts it, and the user clock leaves it out.
 *
 * stdout: done
 *
 * case: clock_cpu
 * check: share main;in_user 50 8
 * check: share main;in_kernel 50 8
 *
 * case: clock_user
 * clock: user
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
        spin(1000000);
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
