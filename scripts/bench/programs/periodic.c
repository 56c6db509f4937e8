/* usage: periodic USEC. For two seconds, spends 30% of each such period in one function and 70%
 * in another. */
#include "tests/programs/common.h"

INLINE void work_until(double end_ms)
{
    while (cpu_ms() < end_ms)
        spin(3000);
}

FRAME static void first_part(double end_ms)
{
    work_until(end_ms);
}

FRAME static void second_part(double end_ms)
{
    work_until(end_ms);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    double period_ms = strtod(argv[1], NULL) / 1000, start_ms = cpu_ms();
    for (int turn = 0; turn < 2000 / period_ms; turn++) {
        first_part(start_ms + (turn + 0.3) * period_ms);
        second_part(start_ms + (turn + 1) * period_ms);
    }
    return 0;
}
