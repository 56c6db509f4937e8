/* usage: calls read|poll|syscall|sigprocmask
 * Prints how many nanoseconds more that function takes as the program finds it than as libc has it. Batches
 * of the two alternate, and the median difference counts, so that machine noise falls on both. */
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#include "tests/programs/common.h"

enum { PAIRS = 1001, CALLS = 300 };

typedef long any_call(long, long, long);

FRAME static double call_ns(any_call *function, const long *arguments)
{
    double start_ms = wall_ms();
    for (int i = 0; i < CALLS; i++)
        CHECK((int)function(arguments[0], arguments[1], arguments[2]) >= 0);
    return (wall_ms() - start_ms) * 1e6 / CALLS;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    static sigset_t none, before;
    static char byte;
    struct pollfd ready = {.fd = open("/dev/null", O_RDONLY), .events = POLLIN};
    const struct {
        const char *name;
        long arguments[3];
    } calls[] = {{"read", {ready.fd, (long)&byte, 1}},
                 {"poll", {(long)&ready, 1, 1000}},
                 {"syscall", {SYS_getppid}},
                 {"sigprocmask", {SIG_BLOCK, (long)&none, (long)&before}}};
    size_t chosen = 0;
    while (strcmp(calls[chosen].name, argv[1]) != 0)
        CHECK(++chosen < sizeof calls / sizeof *calls);
    any_call *found = (any_call *)dlsym(RTLD_DEFAULT, argv[1]);
    any_call *plain = (any_call *)dlsym(dlopen(LIBC_SO, RTLD_LAZY), argv[1]);
    double more_ns[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        more_ns[i] = call_ns(found, calls[chosen].arguments) - call_ns(plain, calls[chosen].arguments);
    qsort(more_ns, PAIRS, sizeof *more_ns, ascending);
    printf("%.1f ns more\n", more_ns[PAIRS / 2]);
    return 0;
}
