/* usage: calls NAME. Prints the nanoseconds that one call of that libc function takes: the least of many
 * batches, which machine noise barely moves. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/programs/common.h"

enum { BATCHES = 300, CALLS = 1000 };

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int null = open("/dev/null", O_RDWR);
    struct pollfd ready = {.fd = null, .events = POLLIN};
    sigset_t none, before;
    sigemptyset(&none);
    char byte = 0, call = argv[1][0];
    double least_ms = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start_ms = wall_ms();
        for (int i = 0; i < CALLS; i++) {
            if (call == 'r')
                CHECK(read(null, &byte, 1) == 0);
            else if (call == 'p')
                CHECK(poll(&ready, 1, 1000) == 1);
            else if (strcmp(argv[1], "syscall") == 0)
                CHECK(syscall(SYS_getppid) >= 0);
            else
                CHECK(sigprocmask(SIG_BLOCK, &none, &before) == 0);
        }
        double batch_ms = wall_ms() - start_ms;
        least_ms = batch_ms < least_ms ? batch_ms : least_ms;
    }
    printf("%.1f ns\n", least_ms * 1e6 / CALLS);
    return 0;
}
