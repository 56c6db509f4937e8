/* Blocking calls that are left by longjmp and by cancellation. Sampling goes on afterwards.
 *
 * interval: 200
 * stdout: done
 * check: share main;after_siglongjmp 33 10
 * check: share main;after_longjmp 33 10
 * check: share main;after_cancel 33 10
 */
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

static sigjmp_buf target;
static volatile int cleaned_up;
static void jump(int number)
{
    (void)number;
    siglongjmp(target, 1);
}
static void clean_up(void *unused)
{
    (void)unused;
    cleaned_up = 1;
}
static void *sleeper(void *unused)
{
    pthread_cleanup_push(clean_up, NULL);
    sleep(30);
    pthread_cleanup_pop(0);
    return unused;
}
FRAME void after_siglongjmp(void)
{
    burn(100);
}
FRAME void after_longjmp(void)
{
    burn(100);
}
FRAME void after_cancel(void)
{
    burn(100);
}
static void leave_a_sleep(int saves_mask)
{
    if (sigsetjmp(target, saves_mask) == 0) {
        ualarm(20000, 0);
        sleep(30);
    }
}
int main(void)
{
    struct sigaction action = {.sa_handler = jump, .sa_flags = SA_NODEFER};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    leave_a_sleep(1);
    after_siglongjmp();
    for (int i = 0; i < 300; i++)
        CHECK(poll(NULL, 0, 0) == 0);
    leave_a_sleep(0);
    after_longjmp();
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, sleeper, NULL) == 0 && usleep(20000) == 0 &&
          pthread_cancel(thread) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && cleaned_up);
    after_cancel();
    puts("done");
    return 0;
}
