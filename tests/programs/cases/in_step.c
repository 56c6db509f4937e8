/* Work that repeats exactly once an interval must not always be caught at the same place.
 *
 * stdout: done
 * check: share first_part 30 8
 * check: share second_part 70 8
 */
#include "tests/programs/common.h"

FRAME void first_part(double end)
{
    while (cpu_ms() < end) {
    }
}
FRAME void second_part(double end)
{
    while (cpu_ms() < end) {
    }
}
int main(void)
{
    double start = cpu_ms();
    for (int turn = 0; turn < 800; turn++) {
        first_part(start + turn + 0.3);
        second_part(start + turn + 1);
    }
    puts("done");
    return 0;
}
