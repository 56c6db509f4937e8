/* The program handles every signal, with all others blocked meanwhile. It gets each that it sends, once,
 * and no other; and the time in a handler is sampled.
 *
 * stdout: done
 * check: share main;outside 50 9
 * check: share on_signal;inside 50 9
 */
#include <signal.h>

#include "tests/programs/common.h"

static volatile sig_atomic_t counts[NSIG];
FRAME void outside(void)
{
    burn(150);
}
FRAME void inside(void)
{
    burn(150);
}
FRAME void on_signal(int number)
{
    if (number == SIGUSR2)
        inside();
    counts[number]++;
}
int main(void)
{
    struct sigaction action = {.sa_handler = on_signal}, seen;
    sigfillset(&action.sa_mask);
    int handled[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        handled[number] = sigaction(number, &action, NULL) == 0;
    outside();
    for (int number = 1; number < NSIG; number++) {
        CHECK(counts[number] == 0);
        if (!handled[number])
            continue;
        CHECK(raise(number) == 0 && counts[number] == 1);
        CHECK(sigaction(number, NULL, &seen) == 0 && seen.sa_handler == on_signal &&
              !(seen.sa_flags & SA_SIGINFO));
        for (int other = SIGRTMIN; other <= SIGRTMAX; other++)
            CHECK(sigismember(&seen.sa_mask, other));
    }
    puts("done");
    return 0;
}
