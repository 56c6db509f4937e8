/* Every way to start a thread that libc lets us see, and to name one. */
#include <aio.h>
#include <errno.h>
#include <mqueue.h>
#include <sys/prctl.h>
#include <threads.h>

#include "libprofile/core/call.h"
#include "libprofile/core/real.h"
#include "libprofile/process/forking.h"
#include "libprofile/process/sandbox.h"
#include "libprofile/signals/masks.h"
#include "libprofile/threads/thread.h"

/* NULL if the thread is to start without us. */
static struct thread *prepare_thread(void *start_routine, void *argument)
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

static void give_up_thread(struct thread *thread)
{
    signal_mask mask = mask_block_all();
    lock_take(&threads.lock);
    threads.starting--;
    thread_discard(thread);
    lock_release(&threads.lock);
    mask_restore(mask);
}

/* A C11 start routine returns an int in the same register. */
static void *start_thread(void *argument)
{
    struct thread *thread = argument;
    thread_enter(thread, __builtin_frame_address(0));
    void *result = ((void *(*)(void *))thread->start_routine)(thread->argument);
    __asm__ volatile(""); /* no tail call: this frame is the root */
    return result;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*start)(void *),
                          void *argument)
{
    __typeof__(&pthread_create) real = REAL(pthread_create);
    struct thread *thread = prepare_thread((void *)start, argument);
    int error =
        thread ? real(handle, attributes, start_thread, thread) : real(handle, attributes, start, argument);
    if (thread && error)
        give_up_thread(thread);
    return error;
}

EXPORT int thrd_create(thrd_t *handle, thrd_start_t start, void *argument)
{
    __typeof__(&thrd_create) real = REAL(thrd_create);
    struct thread *thread = prepare_thread((void *)start, argument);
    int result =
        thread ? real(handle, (thrd_start_t)(void *)start_thread, thread) : real(handle, start, argument);
    if (thread && result != thrd_success)
        give_up_thread(thread);
    return result;
}

/* glibc starts SIGEV_THREAD threads by inner calls, so their function is replaced with a stand-in. Each
 * function has its own, which leaves the program's argument as it is and nothing to be freed. */
typedef void notify_function(union sigval);
#define NOTIFY_SLOTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

static notify_function *notified[16];

static void notify(notify_function *function, union sigval value)
{
    thread_enter(prepare_thread((void *)function, NULL), __builtin_frame_address(0));
    function(value);
    __asm__ volatile("");
}

#define DEFINE_STAND_IN(slot)                       \
    static void stand_in_##slot(union sigval value) \
    {                                               \
        notify(notified[slot], value);              \
    }
#define LIST_STAND_IN(slot) stand_in_##slot,
NOTIFY_SLOTS(DEFINE_STAND_IN)

static void replace_notify_function(struct sigevent *event)
{
    static notify_function *const stand_ins[] = {NOTIFY_SLOTS(LIST_STAND_IN)};
    if (event->sigev_notify != SIGEV_THREAD || !event->sigev_notify_function)
        return;
    library.has_had_threads = true;
    for (size_t slot = 0; slot < COUNT_OF(stand_ins); slot++) {
        notify_function *there = NULL, *function = event->sigev_notify_function;
        if (function == stand_ins[slot] || ATOMIC_REPLACE(&notified[slot], &there, function) ||
            there == function) {
            event->sigev_notify_function = stand_ins[slot];
            return;
        }
    }
}

static long with_stand_in(long event, struct sigevent *copy)
{
    if (!event)
        return 0;
    *copy = *(const struct sigevent *)event;
    replace_notify_function(copy);
    return (long)copy;
}

#define INTERPOSE_WITH_EVENT(name, parameter)          \
    INTERPOSE_WORDS(name)                              \
    {                                                  \
        struct sigevent copy;                          \
        (parameter) = with_stand_in(parameter, &copy); \
        return REAL_WORDS(name)(WORD_ARGUMENTS);       \
    }

INTERPOSE_WITH_EVENT(timer_create, b)
INTERPOSE_WITH_EVENT(mq_notify, b)
INTERPOSE_WITH_EVENT(lio_listio, d)
INTERPOSE_WITH_EVENT(lio_listio64, d)

/* glibc reads these events from the program's own block when the work is done. */
#define INTERPOSE_WITH_BLOCK(name, parameter)                                  \
    INTERPOSE_WORDS(name)                                                      \
    {                                                                          \
        library.has_had_threads = true;                                        \
        replace_notify_function(&((struct aiocb *)(parameter))->aio_sigevent); \
        return REAL_WORDS(name)(WORD_ARGUMENTS);                               \
    }

INTERPOSE_WITH_BLOCK(aio_read, a)
INTERPOSE_WITH_BLOCK(aio_read64, a)
INTERPOSE_WITH_BLOCK(aio_write, a)
INTERPOSE_WITH_BLOCK(aio_write64, a)
INTERPOSE_WITH_BLOCK(aio_fsync, b)
INTERPOSE_WITH_BLOCK(aio_fsync64, b)

struct naming {
    pthread_t handle;
    const char *name;
};

static void record_name(void *argument)
{
    const struct naming *naming = argument;
    lock_take(&threads.lock);
    struct thread *thread = naming->handle == pthread_self() ? thread_self : threads.first;
    while (thread && thread->handle != naming->handle)
        thread = thread->next;
    /* A thread that is not on the list yet reads its name when it gets there. */
    if (thread) {
        lock_take(&thread->lock);
        thread_set_name(thread, naming->name);
        lock_release(&thread->lock);
    }
    lock_release(&threads.lock);
}

EXPORT int pthread_setname_np(pthread_t handle, const char *name)
{
    int error = REAL(pthread_setname_np)(handle, name);
    if (!error && !library.sandboxed && !library_is_unready_child())
        call_briefly(record_name, &(struct naming){handle, name});
    return error;
}

ARCH_TIME64_ENTRY(__prctl_time64, interpose_prctl);

INTERPOSE_WORDS(prctl)
{
    enum { MODE_STRICT = 1, MODE_FILTER };
    if ((int)a == PR_SET_SECCOMP)
        sandbox_before_filter(b == MODE_FILTER ? (const struct sock_fprog *)c : NULL, b == MODE_STRICT);
    long result = REAL_WORDS(prctl)(WORD_ARGUMENTS);
    if ((int)a == PR_SET_NAME && (int)result == 0 && !library.sandboxed && !library_is_unready_child())
        call_briefly(record_name, &(struct naming){pthread_self(), (const char *)b});
    return result;
}
