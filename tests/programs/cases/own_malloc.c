/* The program's own allocator must never be entered from a handler, and dlerror keeps its message.
 *
 * interval: 200
 * stdout: done
 * check: chain main;allocate;malloc 70
 */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/programs/common.h"

static _Alignas(16) char heap[32 << 20];
static size_t used;
static volatile sig_atomic_t inside;
FRAME void *malloc(size_t size)
{
    if (inside++ || used + size + 32 > sizeof heap)
        _exit(99);
    spin(20000);
    char *block = heap + used + 16;
    memcpy(block - 16, &size, sizeof size);
    used += (size + 31) / 16 * 16;
    inside--;
    return block;
}
void free(void *block)
{
    (void)block;
}
FRAME void *calloc(size_t count, size_t size)
{
    return realloc(NULL, count * size);
}
FRAME void *realloc(void *old, size_t size)
{
    size_t old_size = 0;
    void *block = malloc(size);
    if (old) {
        memcpy(&old_size, (char *)old - 16, sizeof old_size);
        memcpy(block, old, old_size < size ? old_size : size);
    }
    return block;
}
FRAME void allocate(void)
{
    for (double end = cpu_ms() + 200; cpu_ms() < end;) {
        for (int i = 0; i < 100; i++) {
            void *volatile block = malloc(1);
            free(block);
        }
    }
}
int main(void)
{
    CHECK(!dlerror() && !dlopen("./absent.so", RTLD_NOW));
    allocate();
    CHECK(usleep(1) == 0 && dlerror());
    puts("done");
    return 0;
}
