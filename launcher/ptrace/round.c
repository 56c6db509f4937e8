#include "launcher/ptrace/round.h"

#include <sched.h>
#include <signal.h>

#include "launcher/ptrace/capture.h"
#include "launcher/ptrace/ledger.h"
#include "launcher/ptrace/stop.h"

#define USUAL_TICK_NS (4 * NS_PER_MS)
/* A thread is dormant after twice its longest sleep so far, but within these bounds. */
#define SOONEST_DORMANT_NS (20 * NS_PER_MS)
#define LATEST_DORMANT_NS (2 * NS_PER_S)
enum { LOOKS_AT_A_RESTLESS_SLEEPER = 3, FEW_INTERVALS_OWED = 3, MOST_INTERVALS_OWED = 16 };

static uint64_t interval_of(const struct tree *tree)
{
    return (uint64_t)tree->session->settings->interval_us * NS_PER_US;
}

static enum clock_kind clock_of(const struct tree *tree)
{
    return (enum clock_kind)tree->session->settings->clock;
}

static void note_figures(struct thread *thread, struct run_figures figures, uint64_t now_ns)
{
    if (figures.cpu_ns != thread->seen.cpu_ns) {
        thread->longest_sleep_ns = MAX_OF(thread->longest_sleep_ns, now_ns - thread->cpu_changed_ns);
        thread->cpu_changed_ns = now_ns;
    }
    if (figures.cpu_ns < thread->seen.cpu_ns) /* an exec has given this id to another thread */
        thread->charged_ns = figures.cpu_ns;
    thread->seen = figures;
}

enum look { LOOK_ENDED, LOOK_UNCHANGED, LOOK_CHANGED };

static enum look look_at(struct thread *thread, uint64_t now_ns)
{
    struct process *process = thread->process;
    struct run_figures figures;
    struct proc_status status;
    if (!thread_read_figures(thread, &figures))
        return LOOK_ENDED;
    if (!thread->runnable && figures.turns == thread->seen.turns && figures.cpu_ns == thread->seen.cpu_ns)
        return LOOK_UNCHANGED;
    note_figures(thread, figures, now_ns);
    if (!proc_read_status(process->entry.id, thread->entry.id, &status) || status.state == 'Z' ||
        status.state == 'X')
        return LOOK_ENDED;
    thread->runnable = status.state == 'R';
    thread->cpu = status.cpu;
    thread->system_ns = status.own.system_ns;
    if (!thread->turns_at_stop && thread->charged_ns) /* it is older than the run */
        thread->charged_in_calls_ns = thread->system_ns;
    thread->asleep = false;
    process->has_run = true;
    process->parent_pid = status.parent_pid;
    subject_name_thread(process->subject, &thread->recorded, status.name);
    if (thread->entry.id == process->entry.id)
        subject_name_thread(process->subject, &process->first_thread, status.name);
    return LOOK_CHANGED;
}

static void charge_real_time(const struct tree *tree, struct thread *thread)
{
    uint64_t weight_ns = (tree->round - thread->charged_round) * interval_of(tree);
    thread->charged_round = tree->round;
    if (weight_ns && thread->recorded.wanted)
        subject_charge(thread->process->subject, thread->tally, weight_ns, sys_now_ns());
}

/* Our timer comes at a fair moment, so the thread that it pushed off our own CPU is as good as running. */
static bool was_pushed_aside(const struct thread *thread, const struct capture *capture)
{
    uint64_t queued_ns = capture->figures.queued_ns - thread->seen.queued_ns;
    return thread->shared_our_cpu && thread->fair_since_ns &&
           capture->stopped_ns - thread->fair_since_ns >= queued_ns;
}

/* A thread also counts as running while it waits for a CPU. But it is then where it was woken or preempted,
 * which is mostly in system calls, and no fair sample of where its CPU time goes. On a crowded machine there
 * may be no better one; those in system calls are then held to the system time that the kernel has counted.
 */
static bool is_fair(const struct tree *tree, const struct thread *thread, const struct capture *capture)
{
    uint64_t owed = thread->planned_ns / interval_of(tree);
    if (capture->call == ARCH_CALL_SUSPENDED)
        return false;
    if (capture->figures.turns == thread->seen.turns || was_pushed_aside(thread, capture))
        return true;
    bool has_room = capture->call == ARCH_NO_CALL || thread->charged_in_calls_ns < thread->system_ns;
    return owed >= (has_room ? FEW_INTERVALS_OWED : MOST_INTERVALS_OWED);
}

static void charge_cpu_time(const struct tree *tree, struct thread *thread, const struct capture *capture)
{
    struct subject *subject = thread->process->subject;
    /* A thread's first sample may come after far less than an interval. */
    uint64_t used_ns = thread->seen.cpu_ns - MIN_OF(thread->charged_ns, thread->seen.cpu_ns);
    uint64_t weight_ns = thread->tally ? thread->planned_ns : MIN_OF(thread->planned_ns, used_ns);
    if (clock_of(tree) == CLOCK_KIND_USER && capture->call != ARCH_NO_CALL) {
        thread->tally = TALLY_NOT_WANTED;
    } else {
        thread->tally = subject_tally(subject, &thread->recorded, capture->stack, 0);
        subject_charge(subject, thread->tally, MAX_OF(weight_ns, 1), sys_now_ns());
    }
    thread->charged_in_calls_ns += capture->call == ARCH_NO_CALL ? 0 : weight_ns;
    ledger_note(thread, weight_ns);
}

/* A thread that ends just now is no failure. */
static void count_failure(const struct tree *tree, struct thread *thread)
{
    thread->charged_round = tree->round;
    if (remote_status_number(thread->entry.id, "\nVmSize:") >= 0)
        subject_charge(thread->process->subject, 0, 0, 0);
}

void round_on_stop(struct tree *tree, struct thread *thread, int status)
{
    struct capture capture = capture_stopped(thread, status);
    struct subject *subject = thread->process->subject;
    bool waits = thread->wait_site || capture.call == ARCH_CALL_SUSPENDED;
    bool fair = is_fair(tree, thread, &capture);
    note_figures(thread, capture.figures, sys_now_ns());
    thread->turns_at_stop = capture.figures.turns;
    thread->wait_site = 0;
    if (!capture.stack) {
        thread->tally = 0;
        count_failure(tree, thread);
    } else if (clock_of(tree) == CLOCK_KIND_WALL) {
        thread->tally =
            subject_tally(subject, &thread->recorded, capture.stack, waits ? RECORDING_WAITING : 0);
        charge_real_time(tree, thread);
    } else if (fair) {
        charge_cpu_time(tree, thread, &capture);
    }
    thread->credit_ns = (int64_t)(thread->seen.cpu_ns - thread->charged_ns);
}

static void stop_and_sample(struct tree *tree, struct thread *thread)
{
    int status;
    thread->shared_our_cpu = thread->cpu == sched_getcpu();
    thread->fair_since_ns = tree->fair_since_ns;
    /* What can be read of a new process beforehand does not lengthen its pause. */
    if (!thread->process->image.random_address)
        capture_check_image(thread->process, thread->entry.id);
    if (!stop_request(thread)) {
        thread->wait_site = 0;
        count_failure(tree, thread);
    } else if (stop_await(thread, &status)) {
        round_on_stop(tree, thread, status);
    }
}

/* Whether to sample, and with what weight, follows from the look before this one. Were it this one's, the
 * choice would depend on where the round fell within its interval, and periodic work would be misjudged. */
static void sample_cpu_time(struct tree *tree, struct thread *thread, uint64_t intervals, uint64_t now_ns)
{
    int64_t credit_ns = thread->credit_ns;
    bool runs = thread->runnable && thread->seen.turns != thread->turns_at_stop;
    uint64_t since_tick_ns =
        runs ? MIN_OF(now_ns - MIN_OF(thread->cpu_changed_ns, now_ns), USUAL_TICK_NS) : 0;
    thread->credit_ns = (int64_t)(thread->seen.cpu_ns + since_tick_ns - thread->charged_ns);
    if (!runs || credit_ns < 0 || !thread->recorded.wanted)
        return;
    if (intervals > 1) /* a late round also stands for those that it missed */
        credit_ns = MAX_OF(credit_ns, thread->credit_ns);
    thread->planned_ns = MAX_OF((uint64_t)credit_ns / interval_of(tree), 1) * interval_of(tree);
    stop_and_sample(tree, thread);
}

static void sample_real_time(struct tree *tree, struct thread *thread, uint64_t now_ns)
{
    bool has_not_run = thread->asleep || (thread->tally && thread->seen.turns == thread->turns_at_stop);
    if (has_not_run || !thread->recorded.wanted) {
        charge_real_time(tree, thread);
        return;
    }
    struct unwind_result *stack = NULL;
    enum sleeper_outcome outcome = SLEEPER_WOKE;
    for (int looks = 0; looks < LOOKS_AT_A_RESTLESS_SLEEPER && !thread->runnable; looks++)
        if ((outcome = capture_sleeper(thread, &stack)) != SLEEPER_WOKE ||
            (thread->runnable = true, look_at(thread, now_ns)) == LOOK_ENDED)
            break;
    if (outcome == SLEEPER_UNREADABLE) {
        count_failure(tree, thread);
        return;
    }
    if (outcome != SLEEPER_WOKE)
        thread->tally = subject_tally(thread->process->subject, &thread->recorded, stack, RECORDING_WAITING);
    thread->asleep = outcome == SLEEPER_READ;
    if (thread->asleep)
        charge_real_time(tree, thread);
    else if (thread->runnable || outcome == SLEEPER_NEEDS_STOP)
        stop_and_sample(tree, thread);
}

static void end_thread(struct tree *tree, struct thread *thread)
{
    thread->ended = true;
    thread->stopping = false;
    thread->process->live_threads--;
    ledger_thread_ended(tree, thread);
}

/* Idle threads are passed over while the others explain all the time that their process gains. */
static bool dormant_threads_stir(struct process *process)
{
    uint64_t quiet_ns = remote_cpu_ns(process->entry.id);
    for (const struct thread *thread = process->threads; thread; thread = thread->next)
        quiet_ns -= thread->seen.cpu_ns;
    bool stir = quiet_ns != process->quiet_cpu_ns;
    process->quiet_cpu_ns = quiet_ns;
    return stir;
}

static bool has_long_been_idle(const struct thread *thread, uint64_t now_ns)
{
    uint64_t long_ns = MIN_OF(MAX_OF(2 * thread->longest_sleep_ns, SOONEST_DORMANT_NS), LATEST_DORMANT_NS);
    return thread->process->live_threads > FEW_THREADS && now_ns - thread->cpu_changed_ns > long_ns;
}

static void visit_threads(struct tree *tree, struct process *process, bool dormant, uint64_t intervals)
{
    for (struct thread *thread = process->threads; thread; thread = thread->next) {
        if (thread->ended || thread->dormant != dormant || stop_is_awaited(thread))
            continue;
        uint64_t now_ns = sys_now_ns();
        enum look look = look_at(thread, now_ns);
        if (look == LOOK_ENDED) {
            end_thread(tree, thread);
            continue;
        }
        thread->dormant = look == LOOK_UNCHANGED && has_long_been_idle(thread, now_ns);
        if (!intervals || (dormant && thread->dormant) || session_has_enough(tree->session))
            continue;
        if (clock_of(tree) == CLOCK_KIND_WALL)
            sample_real_time(tree, thread, now_ns);
        else if (look == LOOK_CHANGED)
            sample_cpu_time(tree, thread, intervals, now_ns);
        else
            thread->credit_ns = (int64_t)(thread->seen.cpu_ns - thread->charged_ns);
    }
}

/* The first thread's id lives on while any thread does, and an exec in another brings it back to life. */
static void drop_ended_threads(struct tree *tree, struct process *process)
{
    for (struct thread **link = &process->threads; *link;) {
        if ((*link)->ended && ((*link)->entry.id != process->entry.id || !process->live_threads))
            tree_remove_thread(tree, link);
        else
            link = &(*link)->next;
    }
}

static void visit_process(struct tree *tree, struct process *process, uint64_t intervals)
{
    bool has_dormant = false;
    for (const struct thread *thread = process->threads; thread; thread = thread->next)
        has_dormant |= thread->dormant;
    visit_threads(tree, process, false, intervals);
    if (has_dormant && dormant_threads_stir(process))
        visit_threads(tree, process, true, intervals);
    drop_ended_threads(tree, process);
    if (!process->live_threads && remote_is_alive(process->entry.id))
        tree_list_threads(tree, process);
    if (!process->live_threads)
        ledger_process_ended(tree, process);
}

static void visit_processes(struct tree *tree, uint64_t intervals)
{
    for (struct process **link = &tree->processes, *process; (process = *link);) {
        if (process->live_threads)
            visit_process(tree, process, intervals);
        if (!process->live_threads && !process->reaped && !remote_cpu_ns(process->entry.id)) {
            process->reaped = true;
            ledger_process_reaped(tree, process);
        }
        if (process->reaped && process != tree->processes)
            tree_remove_process(tree, link);
        else
            link = &process->next;
    }
}

void round_take(struct tree *tree, uint64_t intervals)
{
    tree_search(tree);
    tree->round += intervals;
    visit_processes(tree, intervals);
}

void round_note_endings(struct tree *tree)
{
    visit_processes(tree, 0);
}

void round_charge_waits(struct tree *tree)
{
    if (clock_of(tree) != CLOCK_KIND_WALL)
        return;
    for (struct process *process = tree->processes; process; process = process->next)
        for (struct thread *thread = process->threads; thread; thread = thread->next)
            if (!thread->ended && thread->tally && (thread->asleep || thread->stopping))
                charge_real_time(tree, thread);
}
