#include "launcher/launch/witness.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shared/base/atomic.h"
#include "shared/base/sys.h"

static const struct timespec longest_wait = {0, 500000000};
/* A service manager signals the members of a group one by one. */
static const struct timespec time_for_the_rest = {0, 2000000};

struct testimony {
    uint32_t answers; /* a futex */
    uint8_t seen[NSIG];
};

static pid_t witness;
static struct testimony *testimony; /* shared with it */

static _Noreturn void bear_witness(pid_t parent, char **words, const sigset_t *all)
{
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
    prctl(PR_SET_NAME, "group-witness");
    while (words[1])
        words++;
    memset(program_invocation_name, 0, (size_t)(strchr(*words, '\0') - program_invocation_name));
    sys_close_from(0);
    /* The question is the highest signal, which comes out of the queue after all others. */
    for (siginfo_t info; getppid() == parent;) {
        int signal = sigwaitinfo(all, &info);
        if (signal == SIGRTMAX && info.si_pid == parent) {
            ATOMIC_ADD(&testimony->answers, 1);
            SYS(futex, &testimony->answers, FUTEX_WAKE, 1);
        } else if (signal > 0) {
            ATOMIC_STORE(&testimony->seen[signal], 1);
        }
    }
    _exit(0);
}

void witness_start(char **words)
{
    testimony = sys_map(sizeof *testimony, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid(), child = testimony ? fork() : -1;
    if (child == 0)
        bear_witness(parent, words, &all);
    sigprocmask(SIG_SETMASK, &before, NULL);
    witness = MAX_OF(child, 0);
}

int witness_pid(void)
{
    return witness;
}

static bool ask(int signal)
{
    uint32_t answers = ATOMIC_LOAD(&testimony->answers);
    kill(witness, SIGRTMAX);
    while (SYS(futex, &testimony->answers, FUTEX_WAIT, answers, &longest_wait) == -EINTR) {
    }
    return ATOMIC_SWAP(&testimony->seen[signal], 0);
}

bool witness_has_seen(int signal)
{
    if (!witness)
        return false;
    if (ask(signal))
        return true;
    nanosleep(&time_for_the_rest, NULL);
    return ask(signal);
}

void witness_note_end(int pid)
{
    if (pid == witness)
        witness = 0;
}

void witness_dismiss(void)
{
    if (witness && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, 0);
    witness = 0;
}
