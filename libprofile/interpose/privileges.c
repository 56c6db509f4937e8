/* Calls after which the process can do less. */
#include <sched.h>
#include <sys/resource.h>

#include "libprofile/core/call.h"
#include "libprofile/core/real.h"
#include "libprofile/process/recording_file.h"
#include "libprofile/reporting/by_hand.h"

#define INTERPOSE_DROP(name, condition)         \
    INTERPOSE_WORDS(name)                       \
    {                                           \
        word_function *real = REAL_WORDS(name); \
        if (condition)                          \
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

static void fit_recording(void *unused)
{
    (void)unused;
    recording_file_fit_limit();
}

/* The recording is mostly unused address space, which a new limit would count against the program. */
#define INTERPOSE_LIMIT(name, resource)                                                       \
    INTERPOSE_WORDS(name)                                                                     \
    {                                                                                         \
        long result = REAL_WORDS(name)(WORD_ARGUMENTS);                                       \
        if ((int)(resource) == RLIMIT_AS && library.recording.header && !library.sandboxed && \
            !library_is_other_process())                                                      \
            call_briefly(fit_recording, NULL);                                                \
        return result;                                                                        \
    }

INTERPOSE_LIMIT(setrlimit, a)
INTERPOSE_LIMIT(setrlimit64, a)
INTERPOSE_LIMIT(prlimit, b)
INTERPOSE_LIMIT(prlimit64, b)
