/* An AddressSanitizer build, with threads that come and go.
 *
 * cflags: -fsanitize=address
 * needs: x86_64
 * stdout: done
 * check: chain worker 60
 */
#include <pthread.h>

#include "tests/programs/common.h"

FRAME void *worker(void *block)
{
    burn(120);
    free(block);
    return NULL;
}
int main(void)
{
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, worker, malloc(64)) == 0 && pthread_join(thread, NULL) == 0);
    }
    puts("done");
    return 0;
}
