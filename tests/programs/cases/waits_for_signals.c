/* sigwait and signalfd on every signal get the program's own and none of ours.
 *
 * clock: wall
 * interval: 200
 * stdout: done
 * check: share main;by_sigwait 33 12
 * check: share main;by_signalfd 33 12
 * check: share main;by_timeout 33 12
 */
#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tests/programs/common.h"

static sigset_t all;
FRAME void by_sigwait(void)
{
    int number;
    ualarm(150000, 0);
    CHECK(sigwait(&all, &number) == 0 && number == SIGALRM);
}
FRAME void by_signalfd(int fd)
{
    struct signalfd_siginfo info;
    ualarm(150000, 0);
    CHECK(read(fd, &info, sizeof info) == sizeof info && info.ssi_signo == SIGALRM);
}
FRAME void by_timeout(void)
{
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 150000000}) == -1 && errno == EAGAIN);
}
int main(void)
{
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    by_sigwait();
    by_signalfd(signalfd(-1, &all, 0));
    by_timeout();
    for (int sent = SIGRTMIN, got; sent <= SIGRTMAX; sent++)
        CHECK(kill(getpid(), sent) == 0 && sigwait(&all, &got) == 0 && got == sent);
    puts("done");
    return 0;
}
