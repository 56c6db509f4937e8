#include "libprofile/signals/masks.h"

#include "libprofile/core/real.h"
#include "libprofile/signals/actions.h"
#include "libprofile/threads/thread.h"

#define NEIGHBOUR MASK_OF(actions_spare_signal == 60 ? 61 : 60)
#define SPARE MASK_OF(actions_spare_signal)

__thread bool masks_differ;

bool masks_spare_seems_blocked(signal_mask real)
{
    return ((real & NEIGHBOUR) != 0) != masks_differ;
}

static signal_mask as_seen(signal_mask real)
{
    return masks_spare_seems_blocked(real) ? real | SPARE : real & ~SPARE;
}

static void remember(signal_mask seen)
{
    masks_differ = ((seen & SPARE) != 0) != ((seen & NEIGHBOUR) != 0);
}

signal_mask masks_adopt(signal_mask real, bool creator_differs)
{
    masks_differ |= creator_differs;
    if (real & SPARE)
        remember(real);
    return real & ~SPARE;
}

void masks_adopt_inherited(void)
{
    signal_mask real = mask_change(SIG_UNBLOCK, SPARE);
    remember(real);
}

signal_mask masks_make_real(signal_mask also)
{
    signal_mask real = mask_change(SIG_BLOCK, also);
    if (as_seen(real) != real)
        mask_restore(as_seen(real) | also);
    return real;
}

typedef int mask_function(int how, const sigset_t *set, sigset_t *old);

static inline int change(mask_function *real, int how, const sigset_t *set, sigset_t *old)
{
    signal_mask asked = set ? mask_from_set(set) : 0;
    sigset_t given, before;
    if (set && how != SIG_UNBLOCK) {
        actions_note_use(asked);
        if (asked & SPARE) {
            mask_into_set(&given,
                          asked & ~SPARE); /* libc reads no more of a set than the kernel has signals */
            set = &given;
        }
    }
    /* Most calls either block both or neither, and then the flag stays as it is, at false. */
    bool plain = !masks_differ && ((asked & SPARE) != 0) == ((asked & NEIGHBOUR) != 0);
    if (!old && !plain)
        old = &before;
    int result = real(how, set, old);
    if (result != 0 || !old)
        return result;
    signal_mask seen = as_seen(mask_from_set(old));
    mask_into_set(old, seen);
    if (set && !plain && !library_is_unready_child())
        remember(how == SIG_BLOCK ? seen | asked : how == SIG_UNBLOCK ? seen & ~asked : asked);
    return 0;
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change(REAL(pthread_sigmask), how, set, old);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return change(REAL(sigprocmask), how, set, old);
}
