/* The list of threads, and their memory. */
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "libprofile/sampling/charge.h"
#include "libprofile/threads/thread.h"
#include "shared/base/text.h"

enum { LARGEST_SLAB = 32 }; /* threads to a mapping: a process may have only so many mappings */

__thread struct thread *thread_self;
struct thread_list threads;

static void add_slab(void)
{
    size_t size = ROUND_UP(sizeof(struct thread_memory), SMALLEST_PAGE);
    size_t count = MIN_OF(threads.count / 4 + 1, LARGEST_SLAB);
    char *slab = sys_map_anonymous(count * size);
    if (slab && count > 1)
        SYS(madvise, slab, count * size, MADV_NOHUGEPAGE);
    for (size_t i = 0; slab && i < count; i++) {
        struct thread *thread = &((struct thread_memory *)(void *)(slab + i * size))->thread;
        thread->next = threads.unused;
        threads.unused = thread;
    }
}

struct thread *thread_allocate(void)
{
    if (!threads.unused)
        add_slab();
    struct thread *thread = threads.unused;
    if (!thread)
        return NULL;
    threads.unused = thread->next;
    *thread = (struct thread){.wait.record = thread->wait.record,
                              .exec_scratch_used = thread->exec_scratch_used,
                              .pace.timers = TIMERS_UNMADE};
    return thread;
}

void thread_link(struct thread *thread, int tid)
{
    thread->tid = tid;
    thread->link = &threads.first;
    if ((thread->next = threads.first))
        thread->next->link = &thread->next;
    threads.first = thread;
    threads.count++;
}

struct thread *thread_find(int tid)
{
    struct thread *thread = threads.first;
    while (thread && thread->tid != tid)
        thread = thread->next;
    return thread;
}

void thread_discard(struct thread *thread)
{
    if (thread->link) {
        lock_take(&thread->lock);
        charge_remainder(thread);
        pace_stop(thread);
        lock_release(&thread->lock);
        if ((*thread->link = thread->next))
            thread->next->link = thread->link;
        threads.count--;
        threads.found_count -= thread->origin != THREAD_OWN;
    }
    thread->next = threads.unused;
    threads.unused = thread;
}

void threads_each(void (*function)(struct thread *thread))
{
    lock_take(&threads.lock);
    for (struct thread *thread = threads.first; thread; thread = thread->next) {
        lock_take(&thread->lock);
        function(thread);
        lock_release(&thread->lock);
    }
    lock_release(&threads.lock);
}

void threads_reset_after_fork(void)
{
    /* The others' memory is left where it is: the list may have been half changed when we were copied. */
    threads = (struct thread_list){0};
    library.has_had_threads = false;
    struct thread *thread = thread_self;
    if (!thread)
        return;
    thread->lock = (struct lock){0};
    thread->pace = (struct pace){.timers = TIMERS_UNMADE}; /* timers are not inherited */
    thread->wait = (struct thread_wait){0};
    thread->record = thread->samples = 0;
    thread->python_state = 0;
    thread->start_routine = NULL;
    thread->origin = THREAD_OWN;
    thread_link(thread, library.pid);
}

uint32_t thread_record(struct thread *thread)
{
    if (!thread->record)
        thread->record = recording_add_thread(&library.recording, library.process, thread->tid, thread->name);
    return thread->record;
}

void thread_set_name(struct thread *thread, const char *name)
{
    if (strncmp(thread->name, name, sizeof thread->name - 1) == 0)
        return;
    text_copy(thread->name, sizeof thread->name, name);
    thread->record = recording_rename_thread(&library.recording, thread->record, thread->name);
}

void thread_refresh_own_name(struct thread *thread)
{
    char name[RECORDING_NAME_SIZE] = "";
    if (SYS(prctl, PR_GET_NAME, name) == 0)
        thread_set_name(thread, name);
}

void thread_count_unsampled(struct thread *thread)
{
    if (!thread->counted_unsampled)
        library_count(COUNTER_THREADS_UNSAMPLED);
    thread->counted_unsampled = true;
}
