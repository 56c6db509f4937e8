/* Spends its time in leaves that build no frame, and with an argument asleep in one, under two callers. */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/programs/common.h"

static char from[1 << 16], to[1 << 16];
static volatile size_t size = sizeof from - 1; /* volatile: forces real calls */
static volatile int order;

FRAME void copies(void)
{
    for (double end = cpu_ms() + 150; cpu_ms() < end;)
        for (int i = 0; i < 8; i++) {
            memcpy(to, from, size);
            __asm__ volatile("" : : "r"(to) : "memory");
        }
}

FRAME void compares(void)
{
    for (double end = cpu_ms() + 150; cpu_ms() < end;)
        for (int i = 0; i < 8; i++) {
            order = strcmp(to, from);
            __asm__ volatile("" : : "r"(to) : "memory");
        }
}

FRAME void first_sleeper(void)
{
    static const struct timespec span = {0, 300000000};
    CHECK(syscall(SYS_nanosleep, &span, NULL) == 0);
}

FRAME void second_sleeper(void)
{
    static const struct timespec span = {0, 300000001};
    CHECK(syscall(SYS_nanosleep, &span, NULL) == 0);
}

int main(int argc, char **argv)
{
    (void)argv;
    memset(from, 'x', size);
    (argc > 1 ? first_sleeper : copies)();
    (argc > 1 ? second_sleeper : compares)();
    return 0;
}
