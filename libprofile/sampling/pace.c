#include "libprofile/sampling/pace.h"

#include "libprofile/signals/actions.h"
#include "libprofile/threads/thread.h"
#include "shared/base/hash.h"

enum { BLOCK_SAMPLES = 16, TRUSTED_SIGNALS = 7, WHOLE_STEP = 1024 };
#define LONGEST_CLOCK_READ_NS                                                                         \
    (10 * NS_PER_US)                      /* reading it can make the scheduler notice that time is up \
                                           */
#define SHORTEST_STEP_NS (20 * NS_PER_US) /* a signal alone takes a good part of that */
#define LONGEST_HANDLER_NS (500 * NS_PER_US)
#define SHORTEST_WAIT_NS (5 * NS_PER_US)
#define WATCH_AFTER_NS (200 * NS_PER_US) /* more CPU time than a wake-up takes */

/* The kernel's encoding of a thread's CPU clocks, from linux/posix-timers.h. */
enum { CPU_CLOCK_USER = 1, CPU_CLOCK_SCHEDULED = 2, CPU_CLOCK_OF_THREAD = 4 };

static clockid_t cpu_clock(const struct thread *thread)
{
    unsigned kind = library.clock == CLOCK_KIND_USER ? CPU_CLOCK_USER : CPU_CLOCK_SCHEDULED;
    unsigned tid = thread == thread_self ? 0 : (unsigned)thread->tid; /* 0 saves the kernel a search */
    return (clockid_t)(~tid << 3 | CPU_CLOCK_OF_THREAD | kind);
}

uint64_t pace_cpu_ns(const struct thread *thread)
{
    return sys_clock_ns(cpu_clock(thread));
}

uint64_t pace_cpu_at_signal_ns(struct thread *thread, uint64_t *now_ns, bool was_running)
{
    struct pace *pace = &thread->pace;
    /* A thread that has kept its CPU lately, and gets its signal on time, has most likely kept it since. If
     * not, the next reading finds the samples ahead of the clock, and they wait for it. */
    if (pace->trusted_signals && was_running && *now_ns - pace->expiry_ns < pace->step_ns / 4) {
        pace->trusted_signals--;
        return *now_ns - pace->cpu_lag_ns;
    }
    uint64_t cpu_ns = pace_cpu_ns(thread), after_ns = sys_now_ns();
    if (after_ns - *now_ns > LONGEST_CLOCK_READ_NS)
        *now_ns = after_ns;
    uint64_t lag_ns = *now_ns - cpu_ns, margin_ns = pace->step_ns / 4;
    bool kept_cpu = library.fine && lag_ns - pace->cpu_lag_ns + margin_ns < 2 * margin_ns;
    pace->trusted_signals = kept_cpu ? TRUSTED_SIGNALS : 0;
    pace->cpu_lag_ns = lag_ns;
    return cpu_ns;
}

uint64_t pace_clock_ns(const struct thread *thread, uint64_t now_ns)
{
    return library.clock == CLOCK_KIND_WALL ? now_ns : pace_cpu_ns(thread);
}

static int create_timer(clockid_t clock, int signal, int tid, int tag)
{
    struct sigevent event = {.sigev_notify = tid ? SIGEV_THREAD_ID : SIGEV_SIGNAL,
                             .sigev_signo = signal,
                             .sigev_value.sival_int = tag};
    event._sigev_un._tid = tid;
    int timer = -1;
    return SYS(timer_create, clock, &event, &timer) == 0 ? timer : -1;
}

static void set_timer(int timer, int flags, uint64_t first_ns, uint64_t every_ns)
{
    struct itimerspec times = {sys_timespec(every_ns), sys_timespec(first_ns)};
    if (timer >= 0)
        SYS(timer_settime, timer, flags, &times, NULL);
}

static void delete_timers(struct pace *pace)
{
    if (pace->cpu_timer >= 0)
        SYS(timer_delete, pace->cpu_timer);
    if (pace->fine_timer >= 0)
        SYS(timer_delete, pace->fine_timer);
    pace->cpu_timer = pace->fine_timer = -1;
    pace->parked = false;
}

static int create_sample_timer(struct thread *thread, clockid_t clock)
{
    int timer =
        thread->excluded ? -1 : create_timer(clock, actions_sampling_signal, thread->tid, PACE_TAG_SAMPLE);
    if (timer < 0)
        thread_count_unsampled(thread);
    return timer;
}

static uint64_t random_below(struct pace *pace, uint64_t limit)
{
    pace->random = hash_add(pace->random, 1);
    return pace->random % limit;
}

static uint64_t period_of(const struct pace *pace)
{
    return library.interval_ns * pace->stride;
}

/* Work that repeats in step with the interval would always be caught at the same place. So each block of
 * samples drifts to a random offset from the plain beat, half a step to a step and a half, ahead and behind
 * in turn. That sweeps every phase evenly, and keeps the mean. */
static void choose_step(struct pace *pace, bool drifts)
{
    uint64_t period_ns = period_of(pace);
    int32_t offset = 0;
    /* On a CPU timer at the tick, every tick is a sample, or nearly. */
    if (drifts && (library.fine || period_ns >= 2 * library.tick_ns))
        offset = (int32_t)(WHOLE_STEP / 2 + random_below(pace, WHOLE_STEP)) * (pace->offset > 0 ? -1 : 1);
    pace->step_ns =
        period_ns + (uint64_t)((int64_t)period_ns * (offset - pace->offset) / (WHOLE_STEP * BLOCK_SAMPLES));
    pace->offset = offset;
    pace->steps_left = BLOCK_SAMPLES;
}

static void start_measuring_cost(struct pace *pace)
{
    pace->block_count = 0;
    pace->block_cost_ns = 0;
    pace->least_latency_ns = UINT32_MAX;
}

static uint32_t stride_for(uint64_t step_ns)
{
    return (uint32_t)((MAX_OF(step_ns, SHORTEST_STEP_NS) + library.interval_ns - 1) / library.interval_ns);
}

void pace_start(struct thread *thread)
{
    struct pace *pace = &thread->pace;
    if (pace->running)
        return;
    uint64_t now_ns = sys_now_ns(), clock_ns = pace_clock_ns(thread, now_ns);
    pace->running = true;
    pace->random = hash_pair(now_ns, (uint64_t)thread->tid);
    pace->stride = library.fine ? stride_for(0) : 1;
    pace->offset = 0;
    choose_step(pace, false); /* or a short thread would get only long steps */
    start_measuring_cost(pace);
    /* The CPU time that a new thread has used is owed as much as any. */
    bool is_new =
        library.clock != CLOCK_KIND_WALL && thread->tid != library.pid && library.all_threads_started;
    pace->due_ns = (is_new ? 0 : clock_ns) + 1 + random_below(pace, pace->step_ns);
    thread->wait.since_ns = now_ns;
    thread->wait.cpu_ns = library.clock == CLOCK_KIND_WALL ? pace_cpu_ns(thread) : clock_ns;
    pace_renew(thread);
}

void pace_stop(struct thread *thread)
{
    if (thread->pace.running)
        recording_count(&library.recording, COUNTER_COST_NS, thread->pace.block_cost_ns);
    delete_timers(&thread->pace);
    thread->pace.running = false;
}

void pace_renew(struct thread *thread)
{
    struct pace *pace = &thread->pace;
    delete_timers(pace);
    if (!pace->running)
        return;
    uint64_t now_ns = sys_now_ns();
    if (!library.fine)
        pace->cpu_timer = create_sample_timer(thread, cpu_clock(thread));
    else
        pace->fine_timer = create_sample_timer(thread, CLOCK_MONOTONIC);
    if (!thread->wait.paused)
        pace_arm(thread, pace_clock_ns(thread, now_ns), now_ns);
}

uint64_t pace_advance(struct thread *thread, uint64_t clock_ns)
{
    struct pace *pace = &thread->pace;
    if (!pace->running || clock_ns < pace->due_ns)
        return 0;
    uint64_t period_ns = period_of(pace), late_ns = clock_ns - pace->due_ns;
    uint64_t missed_ns = late_ns < period_ns ? 0 : late_ns - late_ns % period_ns;
    if (!pace->steps_left)
        choose_step(pace, true);
    pace->steps_left--;
    pace->due_ns += missed_ns + pace->step_ns;
    return missed_ns + period_ns;
}

void pace_arm(struct thread *thread, uint64_t clock_ns, uint64_t now_ns)
{
    struct pace *pace = &thread->pace;
    pace->armed_step_ns = pace->step_ns;
    if (!library.fine) {
        /* A time that has passed would fire at once, here, and not on a tick in the program's own code. */
        set_timer(pace->cpu_timer, 0, MAX_OF(pace->due_ns, clock_ns + 1) - clock_ns, pace->step_ns);
        return;
    }
    if (pace->parked)
        set_timer(pace->cpu_timer, 0, 0, 0);
    pace->parked = false;
    pace->trusted_signals = 0;
    uint64_t wait_ns = MAX_OF(pace->due_ns, clock_ns + SHORTEST_WAIT_NS) - clock_ns;
    pace->expiry_ns = now_ns + wait_ns;
    set_timer(pace->fine_timer, TIMER_ABSTIME, pace->expiry_ns, pace->step_ns);
}

/* Samples may take at most about half of the thread's time. The way into a handler is measured, and the way
 * out taken to be as long. */
static void adjust_stride(struct pace *pace)
{
    uint64_t latency_ns = pace->least_latency_ns == UINT32_MAX ? 0 : pace->least_latency_ns;
    uint64_t cost_ns = pace->block_cost_ns / BLOCK_SAMPLES + 2 * latency_ns, period_ns = period_of(pace);
    if (cost_ns > period_ns * 2 / 3)
        pace->stride = stride_for(MIN_OF(cost_ns * 2, period_ns * 4));
    else if (cost_ns < period_ns / 3)
        pace->stride = stride_for(MAX_OF(cost_ns * 2, period_ns / 2));
}

void pace_after_signal(struct thread *thread, uint64_t clock_ns, uint64_t now_ns, uint64_t advance_ns)
{
    struct pace *pace = &thread->pace;
    uint64_t end_ns = sys_now_ns();
    bool in_step = advance_ns == pace->step_ns && pace->armed_step_ns == pace->step_ns && !pace->parked;
    if (advance_ns && pace->stride > 1)
        library_count(COUNTER_BACKED_OFF);
    /* A handler that was preempted must not look like a costly one. */
    pace->block_cost_ns += MIN_OF(end_ns - now_ns, MIN_OF(2 * pace->step_ns, LONGEST_HANDLER_NS));
    if (in_step && now_ns >= pace->expiry_ns)
        pace->least_latency_ns = MIN_OF(pace->least_latency_ns, now_ns - pace->expiry_ns);
    pace->expiry_ns += pace->step_ns;
    if (++pace->block_count == BLOCK_SAMPLES) {
        recording_count(&library.recording, COUNTER_COST_NS, pace->block_cost_ns);
        uint32_t stride = pace->stride;
        if (library.fine)
            adjust_stride(pace);
        if (pace->stride != stride) {
            choose_step(pace, true);
            in_step = false;
        }
        start_measuring_cost(pace);
    }
    if (!in_step)
        pace_arm(thread, clock_ns, now_ns);
}

void pace_pause(struct thread *thread)
{
    set_timer(thread->pace.fine_timer, 0, 0, 0);
}

void pace_park(struct thread *thread, uint64_t cpu_ns, uint64_t recheck_ns)
{
    struct pace *pace = &thread->pace;
    if (pace->cpu_timer < 0)
        pace->cpu_timer = create_sample_timer(thread, cpu_clock(thread));
    pace->parked = true;
    pace->trusted_signals = 0;
    pace->expiry_ns = 0;
    set_timer(pace->cpu_timer, TIMER_ABSTIME, cpu_ns + WATCH_AFTER_NS, library.tick_ns);
    set_timer(pace->fine_timer, 0, recheck_ns, recheck_ns);
}

bool pace_schedule(uint64_t first_ns, uint64_t every_ns)
{
    int timer = create_timer(CLOCK_MONOTONIC, actions_spare_signal, 0, PACE_TAG_SCHEDULE);
    set_timer(timer, 0, first_ns, every_ns);
    return timer >= 0;
}
