/* An allocator sets itself up before any constructor, with calls that we interpose, and must not be entered
 * meanwhile.
 *
 * cflags: -rdynamic
 * stdout: done
 * check: chain main;work 85
 */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/programs/common.h"

extern void *__libc_malloc(size_t size);
static volatile int setting_up;
void *malloc(size_t size)
{
    if (setting_up)
        _exit(99);
    return __libc_malloc(size);
}
static void set_up(void)
{
    sigset_t mask;
    setting_up = 1;
    if (syscall(SYS_getpid) <= 0 || read(-1, &mask, 1) != -1 || pthread_sigmask(SIG_BLOCK, NULL, &mask) != 0)
        _exit(98);
    setting_up = 0;
}
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = set_up;
FRAME void work(void)
{
    burn(100);
}
int main(void)
{
    work();
    puts("done");
    return 0;
}
