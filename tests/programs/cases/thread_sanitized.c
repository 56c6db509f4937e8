/* A ThreadSanitizer build whose threads end while signals are on their way. Then it starts a child.
 *
 * cflags: -fsanitize=thread -no-pie
 * needs: x86_64
 * interval: 200
 * stdout: done
 * check: chain worker 40
 */
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void *worker(void *unused)
{
    burn(2);
    return unused;
}
int main(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, worker, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
    CHECK(system("true") == 0);
    puts("done");
    return 0;
}
