/* Two fibers take turns on stacks of their own, each between guard pages.
 *
 * stdout: done
 * check: share fiber_a;step_a 75 8
 * check: share fiber_b;step_b 25 8
 */
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/programs/common.h"

enum { STACK = 64 * 1024, GUARD = 64 * 1024 };
static ucontext_t scheduler, fibers[2];

FRAME void step_a(void)
{
    burn(75);
}
FRAME void step_b(void)
{
    burn(25);
}
FRAME void fiber_a(void)
{
    for (;;) {
        step_a();
        swapcontext(&fibers[0], &scheduler);
    }
}
FRAME void fiber_b(void)
{
    for (;;) {
        step_b();
        swapcontext(&fibers[1], &scheduler);
    }
}

static void create(ucontext_t *fiber, void (*entry)(void))
{
    char *area = mmap(NULL, STACK + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && mprotect(area + GUARD, STACK, PROT_READ | PROT_WRITE) == 0);
    CHECK(getcontext(fiber) == 0);
    fiber->uc_stack = (stack_t){.ss_sp = area + GUARD, .ss_size = STACK};
    makecontext(fiber, entry, 0);
}

int main(void)
{
    create(&fibers[0], fiber_a);
    create(&fibers[1], fiber_b);
    for (int turn = 0; turn < 12; turn++)
        CHECK(swapcontext(&scheduler, &fibers[turn % 2]) == 0);
    puts("done");
    return 0;
}
