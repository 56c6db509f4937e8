/* Calls after which the process can do less. */
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "libprofile/core/call.h"
#include "libprofile/core/real.h"
#include "libprofile/process/recording_file.h"
#include "libprofile/reporting/by_hand.h"

#define INTERPOSE_DROP(name, condition)         \
    INTERPOSE_WORDS(name)                       \
    {                                           \
        word_function *real = REAL_WORDS(name); \
        if (!library.sandboxed && (condition))  \
            by_hand_before_losing_access();     \
        return real(WORD_ARGUMENTS);            \
    }

/* Many programs set the id that they have already. */
static bool changes_user(long user)
{
    return (int)user != -1 && (uint32_t)user != (uint32_t)SYS(geteuid);
}

INTERPOSE_DROP(setuid, changes_user(a))
INTERPOSE_DROP(seteuid, changes_user(a))
INTERPOSE_DROP(setfsuid, changes_user(a))
INTERPOSE_DROP(setreuid, changes_user(b))
INTERPOSE_DROP(setresuid, changes_user(b))
INTERPOSE_DROP(chroot, true)
INTERPOSE_DROP(capset, true)
INTERPOSE_DROP(unshare, a &(CLONE_NEWNS | CLONE_NEWUSER))
INTERPOSE_DROP(setns, !(int)b || (b & (CLONE_NEWNS | CLONE_NEWUSER)))

static void fit_recording(void *limit)
{
    recording_file_fit_limit(*(uint64_t *)limit);
}

static void fit_within(uint64_t limit)
{
    if (library.recording.header && !library_is_other_process())
        call_briefly(fit_recording, &limit);
}

/* It would make all of the recording resident, or fail for its size. */
INTERPOSE_WORDS(mlockall)
{
    enum { MOST_LOCKED = 256 << 20 };
    if (!library.sandboxed && (a & MCL_CURRENT))
        fit_within(SYS(geteuid) == 0 ? MOST_LOCKED : MIN_OF(sys_limit(RLIMIT_MEMLOCK), MOST_LOCKED));
    return REAL_WORDS(mlockall)(WORD_ARGUMENTS);
}

/* The recording is mostly unused address space, which a new limit would count against the program. */
#define INTERPOSE_LIMIT(name, resource)                         \
    INTERPOSE_WORDS(name)                                       \
    {                                                           \
        long result = REAL_WORDS(name)(WORD_ARGUMENTS);         \
        if ((int)(resource) == RLIMIT_AS && !library.sandboxed) \
            fit_within(sys_limit(RLIMIT_AS));                   \
        return result;                                          \
    }

INTERPOSE_LIMIT(setrlimit, a)
INTERPOSE_LIMIT(setrlimit64, a)
INTERPOSE_LIMIT(prlimit, b)
INTERPOSE_LIMIT(prlimit64, b)
