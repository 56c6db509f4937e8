/* Threads made by C11, OpenMP, a constructor, and glibc itself for a timer and for finished I/O.
 *
 * cflags: -fopenmp -lrt
 * stdout: done
 * check: share by_c11 20 7
 * check: share by_openmp 20 7
 * check: share by_constructor 20 7
 * check: share by_timer 20 7
 * check: share by_aio 20 7
 */
#include <aio.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <threads.h>

#include "tests/programs/common.h"

static sem_t started, finished;
static pthread_t early;
FRAME int by_c11(void *unused)
{
    (void)unused;
    burn(120);
    return 7;
}
FRAME void by_openmp(void)
{
    burn(40);
}
FRAME void *by_constructor(void *unused)
{
    CHECK(sem_wait(&started) == 0);
    burn(120);
    return unused;
}
FRAME void by_timer(union sigval value)
{
    burn(120);
    sem_post(value.sival_ptr);
    NO_TAIL_CALL();
}
FRAME void by_aio(union sigval value)
{
    burn(120);
    sem_post(value.sival_ptr);
    NO_TAIL_CALL();
}
__attribute__((constructor)) static void start_early(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sem_init(&started, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    CHECK(pthread_create(&early, NULL, by_constructor, NULL) == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
int main(void)
{
    thrd_t thread;
    int result;
    CHECK(sem_post(&started) == 0 && pthread_join(early, NULL) == 0);
    CHECK(thrd_create(&thread, by_c11, NULL) == thrd_success && thrd_join(thread, &result) == thrd_success &&
          result == 7);

    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &finished};
    event.sigev_notify_function = by_timer;
    CHECK(sem_init(&finished, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0 &&
          sem_wait(&finished) == 0);

    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    request.aio_sigevent = event;
    request.aio_sigevent.sigev_notify_function = by_aio;
    CHECK(aio_read(&request) == 0 && sem_wait(&finished) == 0);

#pragma omp parallel num_threads(3)
    by_openmp();
    puts("done");
    return 0;
}
