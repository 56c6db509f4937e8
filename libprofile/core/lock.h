/* Signal masks and locks, without libc.
 *
 * A lock is only ever held with every signal blocked, and its holder never calls the program's code or waits
 * for it. So a handler may take one: the holder is another thread, and will let go. A forked child resets
 * them. */
#pragma once

#include <linux/futex.h>
#include <signal.h>

#include "shared/base/atomic.h"
#include "shared/base/sys.h"

/* The kernel's signal set, which is also the start of libc's sigset_t. */
typedef uint64_t signal_mask;
#define MASK_OF(signal) ((signal_mask)1 << ((signal)-1))
#define FAULT_SIGNALS (MASK_OF(SIGSEGV) | MASK_OF(SIGBUS) | MASK_OF(SIGFPE) | MASK_OF(SIGILL))
#define MASK_ALL (~(signal_mask)0)

/* Returns the mask from before. */
static inline signal_mask mask_change(int how, signal_mask mask)
{
    signal_mask before = 0;
    SYS(rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

static inline signal_mask mask_block_all(void)
{
    return mask_change(SIG_SETMASK, MASK_ALL);
}

static inline void mask_restore(signal_mask mask)
{
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static inline signal_mask mask_from_set(const sigset_t *set)
{
    signal_mask mask;
    __builtin_memcpy(&mask, set, sizeof mask);
    return mask;
}

static inline void mask_into_set(sigset_t *set, signal_mask mask)
{
    __builtin_memcpy(set, &mask, sizeof mask);
}

struct lock {
    enum { LOCK_FREE, LOCK_HELD, LOCK_WANTED } state;
};

static inline bool lock_try(struct lock *lock)
{
    __typeof__(lock->state) expected = LOCK_FREE;
    return ATOMIC_REPLACE(&lock->state, &expected, LOCK_HELD);
}

static inline void lock_take(struct lock *lock)
{
    if (lock_try(lock))
        return;
    while (ATOMIC_SWAP(&lock->state, LOCK_WANTED) != LOCK_FREE)
        SYS(futex, &lock->state, FUTEX_WAIT_PRIVATE, LOCK_WANTED);
}

static inline void lock_release(struct lock *lock)
{
    if (ATOMIC_SWAP(&lock->state, LOCK_FREE) == LOCK_WANTED)
        SYS(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
