#include "libprofile/process/sandbox.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>

#include "arch/context.h"
#include "libprofile/core/call.h"
#include "libprofile/core/library.h"
#include "libprofile/process/windows.h"
#include "libprofile/signals/actions.h"

/* What sampling calls, and what reports, forks and execs add. A refusal with an errno is never fatal to us.
 */
static const int our_calls[] = {
    SYS_rt_sigreturn,    SYS_rt_sigprocmask, SYS_rt_sigaction,
    SYS_rt_sigpending,   SYS_sigaltstack,    SYS_timer_create,
    SYS_timer_settime,   SYS_timer_delete,   SYS_clock_gettime,
    SYS_futex,           SYS_prctl,          SYS_getpid,
    SYS_gettid,          SYS_tgkill,         SYS_munmap,
    SYS_mremap,          SYS_madvise,        SYS_mprotect,
    SYS_openat,          SYS_read,           SYS_write,
    SYS_close,           SYS_getcwd,         SYS_getdents64,
    SYS_get_robust_list, SYS_flock,          SYS_ftruncate,
    SYS_unlinkat,        SYS_prlimit64,      SYS_uname,
    SYS_getrusage,       SYS_faccessat,      SYS_rt_tgsigqueueinfo,
    SYS_getxattr,        SYS_sched_yield,    436 /* close_range */,
    SYS_clone,
};

static bool takes_branch(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        return (value & step->k) != 0;
    }
}

/* Runs the filter's common instructions. Anything else counts as a kill. */
static uint32_t verdict_on(const struct sock_fprog *filter, const struct seccomp_data *call)
{
    uint32_t value = 0;
    for (size_t at = 0; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];
        if (step->code == (BPF_RET | BPF_K))
            return step->k & SECCOMP_RET_ACTION_FULL;
        if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k <= sizeof *call - sizeof value)
            memcpy(&value, (const char *)call + step->k, sizeof value);
        else if (step->code == (BPF_ALU | BPF_AND | BPF_K))
            value &= step->k;
        else if (step->code == (BPF_JMP | BPF_JA))
            at += MIN_OF(step->k, filter->len);
        else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
            at += takes_branch(step, value) ? step->jt : step->jf;
        else
            break;
    }
    return SECCOMP_RET_KILL;
}

static bool tolerates_us(const struct sock_fprog *filter)
{
    for (size_t i = 0; i < COUNT_OF(our_calls); i++) {
        struct seccomp_data call = {.nr = our_calls[i], .arch = ARCH_AUDIT_NUMBER};
        call.args[0] = call.nr == SYS_clone ? CALL_CLONE_FLAGS | CLONE_FILES : 0;
        uint32_t verdict = verdict_on(filter, &call);
        /* Without these two, a handler could not even be left. */
        bool is_vital = call.nr == SYS_rt_sigreturn || call.nr == SYS_rt_sigprocmask;
        if (verdict != SECCOMP_RET_ALLOW && verdict != SECCOMP_RET_LOG &&
            (verdict != SECCOMP_RET_ERRNO || is_vital))
            return false;
    }
    return true;
}

void sandbox_before_filter(const struct sock_fprog *filter, bool strict)
{
    /* libseccomp tries what the kernel can do with a filter of NULL. */
    bool installs =
        filter && sys_is_readable((uintptr_t)filter) && sys_is_readable((uintptr_t)filter->filter);
    if (library.sandboxed || library_is_other_process() || (!strict && (!installs || tolerates_us(filter))))
        return;
    if (library.mode != MODE_DORMANT) {
        recording_add_note(&library.recording,
                           "Sampling stopped where the program confined itself with a seccomp filter "
                           "that forbids the library's calls. --sampler ptrace samples from outside.");
        windows_end(ENDING_RUNNING, 0);
        actions_unwatch_all();
    }
    library.sandboxed = true;
}
