#include "launcher/check/probes.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shared/base/sys.h"

/* A child that does nothing until its parent ends. */
static int start_idler(void)
{
    int parent = getpid(), pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent)
        sleep(1);
    _exit(0);
}

static void end_idler(int pid)
{
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        waitpid(pid, NULL, 0);
}

static int trace(int pid)
{
    return pid > 0 && ptrace(PTRACE_SEIZE, pid, NULL, NULL) == 0 ? 0 : errno;
}

static int read_memory(int pid)
{
    char byte = 0;
    struct iovec place = {&byte, 1};
    return pid > 0 && process_vm_readv(pid, &place, 1, &place, 1, 0) == 1 ? 0 : errno;
}

static int try_on_child(int (*trial)(int pid))
{
    int child = start_idler(), error = trial(child);
    end_idler(child);
    return error;
}

static int open_perf_event(bool user_only)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = PERF_ATTR_SIZE_VER5,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = NS_PER_S,
                                         .disabled = 1,
                                         .exclude_kernel = user_only,
                                         .exclude_hv = 1};
    long fd = SYS(perf_event_open, &attributes, 0, -1, -1, 0);
    return fd < 0 ? (int)-fd : 0;
}

static int make_timer(void)
{
    int timer;
    return (int)-SYS(timer_create, CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                     &timer);
}

static int run(enum probe probe, int sibling)
{
    switch (probe) {
    case PROBE_TRACE_CHILD:
        return try_on_child(trace);
    case PROBE_TRACE_OTHER:
        return trace(sibling);
    case PROBE_READ_CHILD:
        return try_on_child(read_memory);
    case PROBE_TIMER:
        return make_timer();
    default:
        return open_perf_event(probe == PROBE_PERF_USER);
    }
}

int probe_try(enum probe probe)
{
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, no status would come */
    int sibling = start_idler(), pid = sibling < 0 ? -1 : fork(), status = 0, error = errno;
    if (pid == 0) {
        SYS(prlimit64, 0, RLIMIT_CORE, (uint64_t[2]){0}, NULL);
        _exit(run(probe, sibling));
    }
    if (pid > 0 && waitpid(pid, &status, 0) == pid)
        error = WIFEXITED(status) ? WEXITSTATUS(status) : ENOSYS;
    end_idler(sibling);
    return error;
}
