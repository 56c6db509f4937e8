#include "libprofile/core/call.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include "libprofile/core/real.h"
#include "libprofile/threads/thread.h"

enum { LARGE_STACK_SIZE = 1 << 20, GUARD_SIZE = 64 << 10, SPARE_DESCRIPTORS = 3, CLONE_STACK_GAP = 1024 };

struct job {
    call_function *function;
    void *argument;
    bool finished;
};

static __thread void **way_out;

void call_abandon(void)
{
    if (way_out)
        __builtin_longjmp(way_out, 1);
}

static void run_job(void *argument)
{
    struct job *volatile job = argument;
    void *escape[5], **volatile outer = way_out;
    way_out = escape;
    if (__builtin_setjmp(escape) == 0) {
        job->function(job->argument);
        job->finished = true;
    }
    way_out = outer;
}

static bool run_on(void *top, call_function *function, void *argument)
{
    struct job job = {function, argument, false};
    int saved_errno = errno;
    signal_mask mask = mask_block_all();
    arch_call_on_stack(run_job, &job, top);
    mask_restore(mask);
    errno = saved_errno;
    return job.finished;
}

bool call_aside(call_function *function, void *argument)
{
    char *stack = sys_map_anonymous(GUARD_SIZE + LARGE_STACK_SIZE);
    if (!stack)
        return false;
    SYS(mprotect, stack, GUARD_SIZE, PROT_NONE);
    bool finished = run_on(stack + GUARD_SIZE + LARGE_STACK_SIZE, function, argument);
    sys_unmap(stack, GUARD_SIZE + LARGE_STACK_SIZE);
    return finished;
}

bool call_briefly(call_function *function, void *argument)
{
    struct thread *thread = thread_self;
    return thread ? run_on(thread_work_stack(thread), function, argument) : call_aside(function, argument);
}

static bool has_spare_descriptors(void)
{
    int fds[SPARE_DESCRIPTORS];
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fds[i] = sys_open("/", O_PATH, 0);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        sys_close(fds[i]);
    return fds[COUNT_OF(fds) - 1] != -EMFILE;
}

static int run_with_own_table(void *job)
{
    /* These are copies, and the ones that we keep for outputs are numbered higher. */
    sys_close(0);
    for (int fd = 3; fd < 3 + SPARE_DESCRIPTORS; fd++)
        sys_close(fd);
    run_job(job);
    return 0;
}

bool call_with_descriptors(call_function *function, void *argument)
{
    struct job job = {function, argument, false};
    bool needs_table = !library_is_other_process() && (library.has_had_threads || !has_spare_descriptors());
    /* As with vfork, we sleep until it has gone, so it can use the rest of our stack. */
    uintptr_t stack = ((uintptr_t)&job - CLONE_STACK_GAP) & ~(uintptr_t)15;
    int saved_errno = errno;
    if (!needs_table || RESOLVED(clone)(run_with_own_table, (void *)stack, CALL_CLONE_FLAGS, &job) < 0)
        run_job(&job);
    errno = saved_errno;
    return job.finished;
}
