/* The program has its own SIGPROF handler and ITIMER_PROF timer. It must get
 * its own ticks, and no others, and still be profiled.
 *
 * stdout: done
 * check: share main;while_ticking 75 8
 * check: share main;afterwards 25 8
 */
#include <signal.h>
#include <sys/time.h>

#include "tests/programs/common.h"

static volatile sig_atomic_t ticks;

static void on_tick(int signo)
{
    (void)signo;
    ticks++;
}

FRAME void while_ticking(void)
{
    burn(600);
}
FRAME void afterwards(void)
{
    burn(200);
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
    struct itimerval every_30ms = {{0, 30000}, {0, 30000}}, off = {{0, 0}, {0, 0}};
    CHECK(sigaction(SIGPROF, &action, NULL) == 0);
    CHECK(setitimer(ITIMER_PROF, &every_30ms, NULL) == 0);
    while_ticking();
    CHECK(setitimer(ITIMER_PROF, &off, NULL) == 0);
    int seen = ticks;
    CHECK(seen >= 8 && seen <= 40); /* 20, give or take the kernel's tick accounting */
    afterwards();
    CHECK(ticks == seen);
    puts("done");
    return 0;
}
