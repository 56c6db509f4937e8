/* A handler that needs most of an 8 KB alternate stack, and a fiber with hardly any stack to spare.
 *
 * interval: 200
 * stdout: done
 * check: chain fiber_work 35
 */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/programs/common.h"

static char *guarded(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *area = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && mprotect(area, page, PROT_NONE) == 0);
    return area + page;
}
FRAME void fiber_work(void)
{
    burn(120);
}
FRAME void on_signal(int number)
{
    volatile char pad[2048];
    pad[0] = (char)number;
    burn(120);
    pad[1] = pad[0];
}
int main(void)
{
    static ucontext_t fiber, back;
    cpu_ms(); /* binds its symbol here, which takes a good deal of stack */
    CHECK(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = guarded(1024), .ss_size = 1024};
    fiber.uc_link = &back;
    makecontext(&fiber, fiber_work, 0);
    CHECK(swapcontext(&back, &fiber) == 0);

    stack_t stack = {.ss_sp = guarded(8192), .ss_size = 8192};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0 && sigaltstack(&stack, NULL) == 0 && raise(SIGUSR2) == 0);
    puts("done");
    return 0;
}
