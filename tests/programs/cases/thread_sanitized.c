/* A ThreadSanitizer build, which must neither hang nor find a race in the library. Its threads take names and
 * end while signals are on their way; it changes a disposition while a signal of its own is held back; and it
 * starts a child.
 *
 * cflags: -fsanitize=thread -no-pie
 * needs: x86_64
 * interval: 200
 * stdout: done
 * check: chain worker 40
 */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/programs/common.h"

FRAME void *worker(void *name)
{
    CHECK(prctl(PR_SET_NAME, name) == 0);
    burn(4);
    return NULL;
}
static void ignore(int number)
{
    (void)number;
}
int main(void)
{
    /* A thread that is not yet joined has ended in no order that the sanitizer knows of. */
    static pthread_t threads[200];
    for (int i = 0; i < 200; i++) {
        CHECK(pthread_create(&threads[i], NULL, worker, i % 2 ? "odd" : "even") == 0);
        usleep(4000);
    }
    for (int i = 0; i < 200; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    signal(SIGALRM, ignore);
    ualarm(300, 300);
    for (int i = 0; i < 20; i++) {
        spin(3000000);
        signal(SIGUSR2, ignore);
    }
    ualarm(0, 0);
    CHECK(system("true") == 0);
    puts("done");
    return 0;
}
