#include "launcher/run/events.h"

#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shared/base/atomic.h"
#include "shared/base/sys.h"

static uint32_t own_word, *word = &own_word;
static struct sigaction inherited[NSIG];
static sigset_t inherited_mask, caught;
static struct events_signal arrived[NSIG];
static void (*on_child)(void);

void events_wake(void)
{
    ATOMIC_ADD(word, 1);
}

void events_call_on_child(void (*function)(void))
{
    ATOMIC_STORE(&on_child, function);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number == SIGCHLD && on_child)
        on_child();
    if (number != SIGCHLD && number != SIGPIPE && number != SIGXFSZ) {
        arrived[number].from_terminal = info->si_code == SI_KERNEL;
        arrived[number].sender = info->si_code <= 0 ? info->si_pid : 0;
        ATOMIC_STORE(&arrived[number].number, number);
    }
    events_wake();
}

static void catch_signal(int number)
{
    if (sigismember(&caught, number))
        return;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(number, &action, &inherited[number]);
    sigaddset(&caught, number);
}

void events_start(int dump_signal)
{
    static const int signals[] = {SIGCHLD, SIGPIPE, SIGXFSZ, SIGCONT, SIGHUP,  SIGINT,   SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGTSTP, SIGWINCH, SIGPWR};
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        catch_signal(signals[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        catch_signal(number);
    if (dump_signal > 0)
        catch_signal(dump_signal);
    sigprocmask(SIG_UNBLOCK, &caught, &inherited_mask);
}

bool events_was_blocked(int signal)
{
    return sigismember(&inherited_mask, signal) == 1;
}

bool events_was_ignored(int signal)
{
    return inherited[signal].sa_handler == SIG_IGN;
}

void events_restore(int held_signal)
{
    if (held_signal)
        sigaddset(&inherited_mask, held_signal);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&caught, number) == 1)
            sigaction(number, &inherited[number], NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void events_share_word(uint32_t *shared)
{
    ATOMIC_STORE(&word, shared);
}

uint32_t events_ticket(void)
{
    return ATOMIC_LOAD(word);
}

void events_wait(uint32_t ticket, uint64_t deadline_ns)
{
    if (deadline_ns <= sys_now_ns())
        return;
    struct timespec deadline = sys_timespec(deadline_ns);
    SYS(futex, word, FUTEX_WAIT_BITSET, ticket, &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
}

bool events_take_signal(struct events_signal *signal)
{
    for (int number = 1; number < NSIG; number++) {
        if (ATOMIC_LOAD(&arrived[number].number) && ATOMIC_SWAP(&arrived[number].number, 0)) {
            *signal = arrived[number];
            signal->number = number;
            return true;
        }
    }
    return false;
}

static void take_default_action(int number)
{
    struct sigaction before;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    bool changed = sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &before) == 0;
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    kill(getpid(), number);
    if (changed)
        sigaction(number, &before, NULL);
}

void events_stop_self(int signal)
{
    take_default_action(signal);
}

void events_die_by(int signal)
{
    prctl(PR_SET_DUMPABLE, 0L); /* our core would take the place of the command's */
    take_default_action(signal);
    _exit(128 + signal); /* the first process of a container cannot be killed from inside it */
}
