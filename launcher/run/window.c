#include "launcher/run/window.h"

#include "shared/base/sys.h"

void window_open(struct window *window, uint64_t now_ns, struct proc_times charged)
{
    profile_free(&window->raw);
    profile_init(&window->raw);
    window->sink = (struct recording_sink){.profile = &window->raw, .start_ns = now_ns};
    recording_sink_reserve_command(&window->sink, window->pid, window->name);
    window->start_unix_ns = sys_clock_ns(CLOCK_REALTIME) - (sys_now_ns() - now_ns);
    window->charged_before = charged;
}

const char *window_add_source(struct window *window, struct source *source, const void *bytes, size_t size,
                              int pid)
{
    const char *problem = recording_reader_open(&source->reader, bytes, size);
    if (problem)
        return problem;
    recording_reader_open(&source->tap_reader, bytes, size);
    source->pid = pid;
    source->next = NULL;
    source->link = window->last_source ? window->last_source : &window->sources;
    *source->link = source;
    window->last_source = &source->next;
    return NULL;
}

static void collect(struct window *window, struct source *source, uint64_t now_ns)
{
    if (!window->keeps_timeline)
        source->reader.events_seen = ATOMIC_LOAD(&recording_reader_header(&source->reader)->event_count);
    recording_reader_collect(&source->reader, &window->sink, now_ns);
}

void window_retire_source(struct window *window, struct source *source)
{
    recording_reader_hold_files(&source->reader, &window->names->files, source->pid);
    bool last = window->sink.last;
    window->sink.last = window->tap_sink.last = true;
    collect(window, source, sys_now_ns());
    if (window->has_tap)
        recording_reader_collect(&source->tap_reader, &window->tap_sink, sys_now_ns());
    window->sink.last = window->tap_sink.last = last;
    recording_reader_close(&source->reader);
    recording_reader_close(&source->tap_reader);
    *source->link = source->next;
    *(source->next ? &source->next->link : &window->last_source) = source->link;
}

void window_hold_files(struct window *window)
{
    for (struct source *source = window->sources; source; source = source->next)
        recording_reader_hold_files(&source->reader, &window->names->files, source->pid);
}

void window_collect(struct window *window, uint64_t now_ns)
{
    window_hold_files(window);
    for (struct source *source = window->sources; source; source = source->next)
        collect(window, source, now_ns);
}

void window_open_tap(struct window *window)
{
    if (!window->has_tap)
        return;
    profile_free(&window->tap);
    profile_init(&window->tap);
    window->tap_sink = (struct recording_sink){.profile = &window->tap};
}

void window_collect_tap(struct window *window, uint64_t now_ns)
{
    window_hold_files(window);
    for (struct source *source = window->sources; source && window->has_tap; source = source->next)
        recording_reader_collect(&source->tap_reader, &window->tap_sink, now_ns);
}

void window_drain_timelines(struct window *window, uint64_t now_ns)
{
    for (struct source *source = window->sources; source; source = source->next) {
        const struct recording_header *header = recording_reader_header(&source->reader);
        if (ATOMIC_LOAD(&header->event_count) - source->reader.events_seen > header->event_capacity / 4)
            collect(window, source, now_ns);
    }
}

uint64_t window_samples(const struct window *window)
{
    uint64_t samples = 0;
    for (uint32_t i = 1; i < window->raw.tallies.count; i++)
        samples += window->raw.tallies.items[i].samples;
    return samples;
}
