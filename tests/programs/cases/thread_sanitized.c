/* A ThreadSanitizer build that has had threads starts a child.
 *
 * cflags: -fsanitize=thread -no-pie
 * needs: x86_64
 * stdout: done
 * check: chain worker 40
 */
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void *worker(void *unused)
{
    burn(250);
    return unused;
}
int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0 && system("true") == 0 &&
          pthread_join(thread, NULL) == 0);
    puts("done");
    return 0;
}
