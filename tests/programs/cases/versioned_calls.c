/* Calls that are easy to pass on wrongly: one has seven arguments, and the others have older versions with
 * another interface.
 *
 * cflags: -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -lrt
 * stdout: done
 * check: chain main 90
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>

#include "tests/programs/common.h"

static volatile size_t wanted = 4; /* volatile: forces the checked form */

static void receive_with_sender(void)
{
    int ends[2];
    char bytes[8];
    struct sockaddr_storage sender;
    socklen_t size = sizeof sender;
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 && send(ends[0], "ping", 4, 0) == 4);
    CHECK(recvfrom(ends[1], bytes, wanted, 0, (struct sockaddr *)&sender, &size) == 4 &&
          size < sizeof sender);
}

static void wait_by_the_monotonic_clock(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    struct timespec end;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&condition, &attributes);
    double end_ms = wall_ms() + 20;
    end.tv_sec = (time_t)(end_ms / 1000);
    end.tv_nsec = (long)((end_ms - (double)end.tv_sec * 1000) * 1e6);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &end) == ETIMEDOUT && wall_ms() > end_ms - 1);
}

static void use_a_timer(void)
{
    timer_t timer = (timer_t)-1;
    struct itimerspec left;
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 100}, NULL) == 0);
    CHECK(timer_gettime(timer, &left) == 0 && left.it_value.tv_sec > 50 && timer_delete(timer) == 0);
}

int main(void)
{
    receive_with_sender();
    wait_by_the_monotonic_clock();
    use_a_timer();
    burn(100);
    puts("done");
    return 0;
}
