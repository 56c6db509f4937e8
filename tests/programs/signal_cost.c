/* Prints the median pause, in microseconds, that a timer's signal with an empty handler causes on
 * this host. */
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

enum { SIGNALS = 501 };
static volatile sig_atomic_t signals;

static void count(int number)
{
    (void)number;
    signals++;
}

/* Measured from the last reading of the clock that is surely older than the signal. */
static double next_pause_ms(void)
{
    double older = wall_ms(), newer = older;
    for (int seen = signals; signals == seen; newer = wall_ms())
        older = newer;
    return wall_ms() - older;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(void)
{
    double pauses_ms[SIGNALS];
    signal(SIGALRM, count);
    ualarm(200, 200);
    for (int i = 0; i < SIGNALS; i++)
        pauses_ms[i] = next_pause_ms();
    ualarm(0, 0);
    qsort(pauses_ms, SIGNALS, sizeof *pauses_ms, ascending);
    printf("%f\n", pauses_ms[SIGNALS / 2] * 1000);
    return 0;
}
