/* From a session's window to its report: the facts of the run, the names, the outputs. */
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "launcher/outside/remote.h"
#include "launcher/run/session.h"
#include "launcher/watch/follow.h"
#include "launcher/watch/watch.h"
#include "shared/base/sys.h"
#include "shared/report/rescue.h"

struct recording_plan session_recording_plan(const struct session *session, enum sampler_kind sampler)
{
    const struct settings *settings = session->settings;
    return (struct recording_plan){
        .records_size = RECORDING_RECORDS_SIZE,
        .event_capacity = outputs_need_timeline(session->outputs) ? RECORDING_EVENT_CAPACITY : 0,
        .clock = (enum clock_kind)settings->clock,
        .sampler = sampler,
        .frame_pointers_only = settings->unwind == UNWIND_FP,
        .interval_ns = session_interval_ns(session),
    };
}

static void add_times(struct proc_times *sum, struct proc_times more)
{
    sum->user_ns += more.user_ns;
    sum->system_ns += more.system_ns;
}

static void add_live_process(const struct session *session, int pid, struct proc_times *sum)
{
    struct proc_status status;
    if (!proc_read_status(pid, 0, &status))
        return;
    /* /proc counts in steps of 10 ms; the process's clock has the exact sum. */
    uint64_t total_ns = remote_cpu_ns(pid);
    status.own.user_ns = MAX_OF(total_ns, status.own.user_ns + status.own.system_ns) - status.own.system_ns;
    add_times(sum, status.own);
    if (!session->settings->no_children)
        add_times(sum, status.children);
}

/* Those that we have reaped count, and those that live. */
struct proc_times session_charged(struct session *session)
{
    struct proc_times sum = session->command ? session->command->reaped : (struct proc_times){0};
    if (!session->command || !session->command->ended)
        add_live_process(session, session->pid, &sum);
    struct arena scratch = {0};
    struct map counted = {0};
    for (const struct source *source = session->window.sources; source; source = source->next) {
        if (source->pid != session->pid && (*map_place(&counted, &scratch, (uint32_t)source->pid))++ == 0)
            add_live_process(session, source->pid, &sum);
    }
    arena_free(&scratch);
    /* Neither part may shrink from one window to the next, so one that was too large holds the other back. */
    struct proc_times *most = &session->charged;
    uint64_t total_ns = MAX_OF(sum.user_ns + sum.system_ns, most->user_ns + most->system_ns);
    most->system_ns = MIN_OF(MAX_OF(most->system_ns, sum.system_ns), total_ns - most->user_ns);
    most->user_ns = total_ns - most->system_ns;
    return *most;
}

static void describe_ending(const struct session *session, struct profile_facts *facts)
{
    const struct command *command = session->command;
    if (command && command->ended) {
        bool exited = WIFEXITED(command->status);
        facts->ending = exited ? ENDING_EXIT : ENDING_SIGNAL;
        facts->ending_code = exited ? WEXITSTATUS(command->status) : WTERMSIG(command->status);
        facts->core_dumped = !exited && WCOREDUMP(command->status);
    } else if (command && session->limit_reached) {
        facts->ending = ENDING_BY_LIMIT;
    } else {
        facts->ending = session->target_gone ? ENDING_UNKNOWN : ENDING_RUNNING;
    }
}

void session_describe_sampling(const struct session *session, struct profile_facts *facts)
{
    facts->clock = (enum clock_kind)session->settings->clock;
    facts->sampler = session->sampler->kind;
    facts->frame_pointers_only = session->settings->unwind == UNWIND_FP;
    facts->interval_ns = session_interval_ns(session);
}

/* Returns the time up to which it collected. */
static uint64_t collect(struct session *session)
{
    struct window *window = &session->window;
    if (session->sampler->flush)
        session->sampler->flush(session);
    uint64_t now_ns = sys_now_ns();
    window_collect(window, now_ns);

    struct utsname system;
    struct proc_times charged = session_charged(session);
    struct profile_facts *facts = &window->raw.facts;
    facts->command = session->command_line;
    facts->host = profile_string(&window->raw, uname(&system) == 0 ? system.nodename : "");
    session_describe_sampling(session, facts);
    facts->start_unix_ns = window->start_unix_ns;
    facts->real_ns = now_ns - window->sink.start_ns;
    facts->user_ns = charged.user_ns - window->charged_before.user_ns;
    facts->system_ns = charged.system_ns - window->charged_before.system_ns;
    describe_ending(session, facts);
    return now_ns;
}

void session_snapshot(struct session *session, struct profile *named)
{
    collect(session);
    struct profile raw = session->window.raw;
    raw.events.count = MIN_OF(raw.events.count, 1);
    names_resolve(session->window.names, &raw, (struct names_detail){0}, named);
}

void session_start_window(struct session *session)
{
    uint64_t now_ns = session->sampler ? collect(session) : sys_now_ns();
    window_open(&session->window, now_ns, session->charged);
}

int session_report(struct session *session, bool last)
{
    struct window *window = &session->window;
    window->sink.last = last;
    if (last && session->sampler->flush) /* retires the sources that have ended, which do not live on */
        session->sampler->flush(session);
    for (struct source *source = window->sources; source; source = source->next)
        source->reader.lives_on = last && session->command && session->command->ended &&
                                  source->pid != session->pid && remote_is_alive(source->pid);
    uint64_t now_ns = collect(session);
    watch_hide();
    if (session->delayed)
        follow_skip(session);
    follow_write(session, last);
    window->raw.facts.window = last && !session->windows_closed ? 0 : ++session->windows_closed;

    session->samples_reported += window_samples(window);

    struct profile named;
    profile_init(&named);
    names_resolve(window->names, &window->raw, outputs_need_detail(session->outputs), &named);
    window_open(window, now_ns, session->charged);
    if (!outputs_write(session->outputs, &named)) {
        session->output_failed = true;
        rescue_profile(&named, getenv("TMPDIR"), session->pid);
    }
    int verdict = last ? outputs_final_status(session->outputs, 0) : 0;
    profile_free(&named);
    return verdict;
}
