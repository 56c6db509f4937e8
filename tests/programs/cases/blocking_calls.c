/* No way of waiting returns early or short, while the timer is paused and later while it is masked.
 *
 * clock: wall
 * interval: 100
 * stdout: done
 * check: chain main;wait_every_way 85
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "tests/programs/common.h"

enum { MS = 12 };
#define TAKES_ITS_TIME(condition)           \
    do {                                    \
        double start = wall_ms();           \
        CHECK(condition);                   \
        CHECK(wall_ms() - start >= MS - 4); \
    } while (0)
static char buffer[4 << 20];
static const struct timespec span = {0, MS * 1000000L};
static const long raw_span[] = {0, MS * 1000000L}; /* the kernel's, whatever _TIME_BITS is */
static struct timespec deadline(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long ns = time.tv_nsec + span.tv_nsec;
    return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}
static void wait_on_sockets(void)
{
    int ends[2];
    struct timeval timeout = {0, MS * 1000L};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    TAKES_ITS_TIME(recv(ends[0], buffer, 1, 0) == -1 && errno == EAGAIN);
    TAKES_ITS_TIME(read(ends[0], buffer, 1) == -1 && errno == EAGAIN);
    FILE *stream = fdopen(ends[0], "r");
    TAKES_ITS_TIME(!fgets(buffer, 10, stream) && errno == EAGAIN);
    CHECK(fclose(stream) == 0 && close(ends[1]) == 0);

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0)
        _exit(usleep(MS * 1000) != 0 || recv(ends[0], buffer, sizeof buffer, MSG_WAITALL) != sizeof buffer);
    int status;
    CHECK(write(ends[1], buffer, sizeof buffer) == sizeof buffer && wait(&status) > 0 && status == 0);
}
FRAME void wait_every_way(void)
{
    sigset_t none;
    sem_t never;
    struct epoll_event event;
    struct timespec until;
    int word = 0, epoll = epoll_create1(0), set = semget(IPC_PRIVATE, 1, 0600);
    sigemptyset(&none);
    sem_init(&never, 0, 0);
    TAKES_ITS_TIME(usleep(MS * 1000) == 0);
    TAKES_ITS_TIME(thrd_sleep(&span, NULL) == 0);
    TAKES_ITS_TIME(clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL) == 0);
    TAKES_ITS_TIME(ppoll(NULL, 0, &span, &none) == 0);
    TAKES_ITS_TIME(pselect(0, NULL, NULL, NULL, &span, &none) == 0);
    TAKES_ITS_TIME(epoll_pwait(epoll, &event, 1, MS, &none) == 0);
    TAKES_ITS_TIME((until = deadline(), sem_timedwait(&never, &until)) == -1 && errno == ETIMEDOUT);
    TAKES_ITS_TIME(syscall(SYS_futex, &word, FUTEX_WAIT, 0, raw_span) == -1 && errno == ETIMEDOUT);
    TAKES_ITS_TIME(syscall(SYS_nanosleep, raw_span, NULL) == 0);
    TAKES_ITS_TIME(set < 0 ? usleep(MS * 1000) == 0
                           : semtimedop(set, &(struct sembuf){0, -1, 0}, 1, &span) == -1 && errno == EAGAIN);
    semctl(set, 0, IPC_RMID);
    CHECK(getrandom(buffer, 1 << 20, 0) == 1 << 20);
    CHECK(read(open("/dev/zero", O_RDONLY), buffer, sizeof buffer) == sizeof buffer);
    wait_on_sockets();
    NO_TAIL_CALL();
}
int main(void)
{
    wait_every_way();
    for (int i = 0; i < 300; i++)
        CHECK(poll(NULL, 0, 0) == 0);
    wait_every_way();
    puts("done");
    return 0;
}
