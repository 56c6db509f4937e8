/* Calls that SA_RESTART does not restart must sleep their full time, and that
 * time must be charged to their callers.
 *
 * clock: wall
 * stdout: done
 * check: share main;in_nanosleep 30 6
 * check: share main;in_poll 20 6
 * check: share main;in_select 15 6
 * check: share main;in_epoll 15 6
 * check: share main;busy 20 6
 */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "tests/programs/common.h"

FRAME void in_nanosleep(int ms)
{
    CHECK(nanosleep(&(struct timespec){0, ms * 1000000L}, NULL) == 0);
}
FRAME void in_poll(int ms)
{
    CHECK(poll(NULL, 0, ms) == 0);
}
FRAME void in_select(int ms)
{
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, ms * 1000}) == 0);
}

FRAME void in_epoll(int ms)
{
    struct epoll_event event;
    CHECK(epoll_wait(epoll_create1(0), &event, 1, ms) == 0);
}

FRAME void busy(int ms)
{
    for (double end = wall_ms() + ms; wall_ms() < end;)
        spin(1000000);
}

int main(void)
{
    static const struct {
        void (*run)(int);
        int ms;
    } steps[] = {{in_nanosleep, 240}, {in_poll, 160}, {in_select, 120}, {in_epoll, 120}, {busy, 160}};
    for (int i = 0; i < 5; i++) {
        double start = wall_ms();
        steps[i].run(steps[i].ms);
        CHECK(wall_ms() - start >= steps[i].ms - 1);
    }
    puts("done");
    return 0;
}
