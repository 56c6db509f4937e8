/* One thread always gets the lowest free descriptor, while another meets new libraries and asks for reports.
 *
 * cflags: -ldl
 * library: liblate.so -DLIBRARY
 * interval: 200
 * stdout: done
 * check: chain late_work 15
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tests/programs/common.h"

#ifdef LIBRARY
FRAME void late_work(void)
{
    burn(10);
}
#else
static volatile int finished;
static void *disturb(void *unused)
{
    void *library = dlopen("./liblate.so", RTLD_NOW | RTLD_NOLOAD);
    for (int turn = 0; turn < 15; turn++) {
        ((void (*)(void))dlsym(library, "late_work"))();
        raise(SIGUSR1);
    }
    finished = 1;
    return unused;
}
int main(void)
{
    pthread_t thread;
    CHECK(dlopen("./liblate.so", RTLD_NOW) && pthread_create(&thread, NULL, disturb, NULL) == 0);
    while (!finished)
        CHECK(dup(1) == 3 && close(3) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    puts("done");
    return 0;
}
#endif
