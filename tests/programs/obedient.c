/* Does what each line of its input says, and answers "ok": a and b work, s sleeps for 1.4 s, h installs a
 * SIGUSR1 handler, r raises that signal, and n prints how often the handler ran. */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

static volatile sig_atomic_t handled;
static void count(int number)
{
    (void)number;
    handled++;
}
FRAME void phase_a(void)
{
    burn(100);
}
FRAME void phase_b(void)
{
    burn(100);
}
FRAME void phase_sleep(void)
{
    double start = wall_ms();
    CHECK(usleep(200000) == 0 && poll(NULL, 0, 200) == 0 && sleep(1) == 0);
    CHECK(wall_ms() - start >= 1400 && wall_ms() - start < 5000);
}
int main(void)
{
    for (char line[8]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        if (*line == 'a')
            phase_a();
        if (*line == 'b')
            phase_b();
        if (*line == 's')
            phase_sleep();
        if (*line == 'h')
            signal(SIGUSR1, count);
        if (*line == 'r')
            raise(SIGUSR1);
        if (*line == 'n')
            printf("%d\n", handled);
        else
            puts("ok");
    }
    return 0;
}
