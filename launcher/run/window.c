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
    source->pid = pid;
    source->next = NULL;
    source->link = window->last_source ? window->last_source : &window->sources;
    *source->link = source;
    window->last_source = &source->next;
    return NULL;
}

void window_retire_source(struct window *window, struct source *source)
{
    recording_reader_hold_files(&source->reader, &window->names->files, source->pid);
    bool last = window->sink.last;
    window->sink.last = true;
    recording_reader_collect(&source->reader, &window->sink, sys_now_ns());
    window->sink.last = last;
    recording_reader_close(&source->reader);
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
        recording_reader_collect(&source->reader, &window->sink, now_ns);
}

void window_drain_timelines(struct window *window, uint64_t now_ns)
{
    for (struct source *source = window->sources; source; source = source->next) {
        const struct recording_header *header = recording_reader_header(&source->reader);
        if (ATOMIC_LOAD(&header->event_count) - source->reader.events_seen > header->event_capacity / 4)
            recording_reader_collect(&source->reader, &window->sink, now_ns);
    }
}

uint64_t window_samples(const struct window *window)
{
    uint64_t samples = 0;
    for (uint32_t i = 1; i < window->raw.tallies.count; i++)
        samples += window->raw.tallies.items[i].samples;
    return samples;
}
