#include "launcher/ptrace/stop.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* Going to sleep and being woken would add more than this to the thread's pause. */
#define SPIN_NS (80 * NS_PER_US)

static int traced_pid;
static const struct process *seizing;

void stop_leave_traced(int pid)
{
    traced_pid = pid;
}

bool stop_is_left_traced(int tid)
{
    return tid == traced_pid;
}

/* An exec waits until the tracer has reaped the threads that it killed, and a seize waits for the exec. So
 * they are reaped from the handler of SIGCHLD, after which the kernel starts the seize again. */
static void reap_killed_threads(void)
{
    for (const struct thread *thread = seizing->threads; thread; thread = thread->next) {
        siginfo_t info = {0};
        int tid = thread->entry.id;
        if (thread->stopping && tid != seizing->entry.id &&
            SYS(waitid, P_PID, tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && info.si_pid &&
            info.si_code != CLD_TRAPPED)
            SYS(waitid, P_PID, tid, &info, WEXITED | WNOHANG | __WALL);
    }
}

static bool seize(const struct thread *thread)
{
    seizing = thread->process;
    events_call_on_child(reap_killed_threads);
    reap_killed_threads();
    bool seized = ptrace(PTRACE_SEIZE, thread->entry.id, NULL, NULL) == 0;
    events_call_on_child(NULL);
    return seized;
}

bool stop_request(struct thread *thread)
{
    int tid = thread->entry.id;
    thread->stopping = (tid == traced_pid || seize(thread)) && ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0;
    return thread->stopping;
}

bool stop_await(struct thread *thread, int *status)
{
    /* The stops of a process that stays traced are also its tracer's business. */
    if (thread->entry.id == traced_pid)
        return false;
    uint64_t end_ns = sys_now_ns() + SPIN_NS;
    do {
        /* Without WEXITED: the end of a thread, which may be the command's, is left for the session. */
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)thread->entry.id, &info, WSTOPPED | WNOHANG | __WALL) != 0)
            return false;
        if (info.si_pid) {
            *status = W_STOPCODE(info.si_status);
            return true;
        }
    } while (!thread->shared_our_cpu && sys_now_ns() < end_ns);
    return false;
}

bool stop_is_awaited(struct thread *thread)
{
    thread->stopping = thread->stopping && ptrace(PTRACE_INTERRUPT, thread->entry.id, NULL, NULL) == 0;
    return thread->stopping;
}

bool stop_is_job_control(int status)
{
    return status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
}

void stop_release(int tid, int status)
{
    long signal = status >> 16 ? 0 : WSTOPSIG(status);
    if (tid != traced_pid)
        ptrace(PTRACE_DETACH, tid, NULL,
               signal); /* after a stop by job control, the kernel keeps it stopped */
    else
        ptrace(PTRACE_CONT, tid, NULL, signal);
}
