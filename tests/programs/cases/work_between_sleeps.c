/* Bursts shorter than the interval, between sleeps. The CPU time is the bursts', not the sleep's.
 *
 * interval: 500
 * stdout: done
 * check: share main;first_burst 23 12
 * check: share main;second_burst 69 14
 */
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void first_burst(void)
{
    for (double end = cpu_ms() + 0.2; cpu_ms() < end;)
        spin(5000);
}
FRAME void second_burst(void)
{
    for (double end = cpu_ms() + 0.6; cpu_ms() < end;)
        spin(5000);
}
int main(void)
{
    for (int turn = 0; turn < 400; turn++) {
        first_burst();
        second_burst();
        CHECK(usleep(600) == 0);
    }
    puts("done");
    return 0;
}
