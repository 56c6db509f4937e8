/* The program uses alarm and SIGALRM while it is profiled by the wall clock.
 *
 * clock: wall
 * stdout: done
 * check: share main;under_watchdog 40 8
 * check: share main;until_alarm 60 8
 */
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

static volatile sig_atomic_t alarms;

static void on_alarm(int signo)
{
    (void)signo;
    alarms++;
}

FRAME void under_watchdog(void)
{
    for (double end = wall_ms() + 240; wall_ms() < end;)
        spin(1000000);
}

FRAME void until_alarm(void)
{
    while (!alarms) {
    }
}

int main(void)
{
    CHECK(signal(SIGALRM, on_alarm) != SIG_ERR);
    CHECK(alarm(60) == 0);
    under_watchdog();
    CHECK(alarms == 0);
    CHECK(alarm(0) >= 50); /* the watchdog was still set */

    double start = wall_ms();
    ualarm(360000, 0);
    until_alarm();
    CHECK(wall_ms() - start >= 359 && alarms == 1);
    puts("done");
    return 0;
}
