/* A thread's entry and exit. */
#include <errno.h>

#include "libprofile/core/call.h"
#include "libprofile/process/forking.h"
#include "libprofile/signals/actions.h"
#include "libprofile/signals/alternate.h"
#include "libprofile/signals/masks.h"
#include "libprofile/threads/thread.h"

static pthread_key_t exit_key;
static bool has_exit_key;

static void discard_self(void *thread)
{
    /* Nobody can take the struct, and with it this stack, until the caller releases the list. */
    thread_refresh_own_name(thread);
    int tid = ((struct thread *)thread)->tid;
    threads.left[threads.left_count++ % COUNT_OF(threads.left)] = tid;
    threads.main_has_left |= tid == library.pid;
    thread_discard(thread);
}

static void leave(void *round)
{
    /* The program's own destructors run in the first round, and deserve their samples. */
    if (round == &exit_key && pthread_setspecific(exit_key, &has_exit_key) == 0)
        return;
    struct thread *thread = thread_self;
    if (!thread || library.sandboxed || library_is_unready_child())
        return;
    signal_mask mask = mask_block_all();
    alternate_remove(thread);
    thread_self = NULL;
    lock_take(&threads.lock);
    arch_call_on_stack(discard_self, thread, thread_work_stack(thread));
    lock_release(&threads.lock);
    mask_restore(mask);
}

static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, leave) == 0;
}

struct thread *thread_prepare(void *start_routine, void *argument)
{
    if (library.sandboxed)
        return NULL;
    if (library_is_unready_child())
        forking_in_child(); /* another library's fork handler runs before ours */
    signal_mask mask = mask_block_all();
    lock_take(&threads.lock);
    library.has_had_threads = true;
    struct thread *thread = thread_allocate();
    if (thread) {
        thread->start_routine = start_routine;
        thread->argument = argument;
        thread->creator_masks = masks_hidden;
        threads.starting++;
    }
    lock_release(&threads.lock);
    mask_restore(mask);
    return thread;
}

void thread_give_up(struct thread *thread)
{
    signal_mask mask = mask_block_all();
    lock_take(&threads.lock);
    threads.starting--;
    thread_discard(thread);
    lock_release(&threads.lock);
    mask_restore(mask);
}

static struct thread *enlist(struct thread *prepared)
{
    int tid = (int)SYS(gettid);
    lock_take(&threads.lock);
    struct thread *thread = prepared ? prepared : thread_allocate();
    /* The search is needed only if a look at /proc can have seen this thread before it got here. */
    struct thread *found = threads.found_count ? thread_find(tid) : NULL;
    if (found)
        thread_discard(found);
    threads.starting -= prepared != NULL;
    if (thread) {
        thread->handle = pthread_self();
        thread_link(thread, tid);
        thread_refresh_own_name(thread);
        if (library.sampling)
            pace_start(thread);
    }
    thread_self = thread;
    lock_release(&threads.lock);
    return thread;
}

void thread_enter(struct thread *prepared, const void *root)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    if (!has_exit_key) /* a sanitizer's pthread_once would crash in a thread that it has yet to set up */
        pthread_once(&once, make_exit_key);
    if (has_exit_key)
        pthread_setspecific(exit_key, &exit_key);
    actions_note_use(mask_change(SIG_BLOCK, 0));
    signal_mask mask = masks_adopt(mask_block_all(), prepared ? &prepared->creator_masks : NULL);
    struct thread *thread = thread_self;
    if (!thread || thread->origin != THREAD_OWN)
        thread = enlist(prepared);
    if (thread && root) {
        thread->root = (uintptr_t)root;
        thread->stack_low = thread->root & ~(uint64_t)(SMALLEST_PAGE - 1);
        thread->stack_high = thread->stack_low + SMALLEST_PAGE;
    }
    if (thread)
        alternate_install(thread);
    mask_restore(mask);
    errno = saved_errno;
}
