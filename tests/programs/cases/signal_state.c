/* Dispositions, masks, the alternate stack and timers look as they would alone, and an exec inherits them.
 *
 * stdout: done
 * check: share main;all_blocked 33 9
 * check: share main;all_default 33 9
 * check: share main;after_exec 33 9
 */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void all_blocked(void)
{
    burn(120);
}
FRAME void all_default(void)
{
    burn(120);
}
FRAME void after_exec(void)
{
    burn(120);
}
static int can_change(int number)
{
    return number != SIGKILL && number != SIGSTOP && (number < 32 || number >= SIGRTMIN);
}
static void check_mask(const sigset_t *expected)
{
    sigset_t now;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &now) == 0);
    for (int number = 1; number <= SIGRTMAX; number++)
        CHECK(!can_change(number) || sigismember(&now, number) == sigismember(expected, number));
}
static void check_dispositions(void (*expected)(int))
{
    struct sigaction action;
    for (int number = 1; number <= SIGRTMAX; number++)
        CHECK(!can_change(number) ||
              (sigaction(number, NULL, &action) == 0 && action.sa_handler == expected));
}
static void set_dispositions(void (*handler)(int))
{
    for (int number = 1; number <= SIGRTMAX; number++)
        CHECK(!can_change(number) || signal(number, handler) != SIG_ERR);
}
int main(int argc, char **argv)
{
    sigset_t all, none, one;
    sigfillset(&all);
    sigemptyset(&none);
    if (argc > 1) {
        check_mask(&all);
        check_dispositions(SIG_IGN);
        after_exec();
        puts("done");
        return 0;
    }
    stack_t stack;
    struct itimerval timer;
    struct sigaction action;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    CHECK(getitimer(ITIMER_PROF, &timer) == 0 && !timerisset(&timer.it_value));
    CHECK(sigaction(SIGPROF, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    check_mask(&none);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        one = none;
        sigaddset(&one, number);
        CHECK(sigprocmask(SIG_BLOCK, &one, NULL) == 0);
        check_mask(&one);
        CHECK(sigprocmask(SIG_UNBLOCK, &one, NULL) == 0);
        check_mask(&none);
    }
    set_dispositions(SIG_DFL);
    all_default();
    check_dispositions(SIG_DFL);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    all_blocked();
    check_mask(&all);
    CHECK(sigpending(&one) == 0 && sigisemptyset(&one));
    set_dispositions(SIG_IGN);
    execl(argv[0], argv[0], "again", (char *)NULL);
    return 1;
}
