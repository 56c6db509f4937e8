#include "libprofile/process/windows.h"

#include "libprofile/core/call.h"
#include "libprofile/process/launcher.h"
#include "libprofile/process/recording_file.h"
#include "libprofile/reporting/by_hand.h"
#include "libprofile/sampling/charge.h"

int windows_quick_exit_status;

static bool is_live(void)
{
    return library.mode != MODE_DORMANT && !library.sandboxed && !library_is_other_process();
}

void windows_start_sampling(void)
{
    library.all_threads_started = false;
    library.fine = library.clock == CLOCK_KIND_WALL ||
                   (library.clock == CLOCK_KIND_CPU && library.interval_ns < library.tick_ns);
    library.sampling = true;
    threads_each(pace_start);
    if (library.has_had_threads || !library.interposes)
        threads_discover();
    library.all_threads_started = true;
}

static void stop_thread(struct thread *thread)
{
    charge_remainder(thread);
    pace_stop(thread);
}

void windows_stop_sampling(void)
{
    library.sampling = false;
    threads_each(stop_thread);
    library.fine = false;
}

void windows_begin_in_child(void)
{
    if (library.sampling)
        windows_start_sampling();
    if (library.mode == MODE_BY_HAND && !library.inherited)
        by_hand_open(0);
}

void windows_close(void)
{
    if (library_is_other_process() || library.sandboxed)
        return;
    if (library.control) {
        ATOMIC_ADD(&library.control->dump_requests, 1);
        launcher_wake();
    } else if (library.mode == MODE_BY_HAND) {
        by_hand_report(BY_HAND_WINDOW);
    } else {
        library.dump_awaits_start = true;
    }
}

void windows_clear(void)
{
    if (!is_live())
        return;
    if (library.mode == MODE_BY_HAND) {
        by_hand_report(BY_HAND_DISCARD);
        return;
    }
    ATOMIC_ADD(&library.control->clear_requests, 1);
    launcher_wait_for_look();
}

void windows_keep_schedule(void)
{
    if (library.mode == MODE_BY_HAND && is_live())
        by_hand_report(BY_HAND_SCHEDULED);
}

static void mark_end(enum ending_kind ending, int code)
{
    struct recording_header *header = library.recording.header;
    if (library.inherited)
        return;
    header->ending = ending;
    header->ending_code = (uint32_t)code;
    ATOMIC_STORE(&header->end_ns, ending == ENDING_UNKNOWN ? 0 : sys_now_ns());
}

static void save_maps(void *unused)
{
    (void)unused;
    recording_file_save_maps();
}

static void settle_threads(void)
{
    if (library.has_had_threads)
        threads_discover();
    if (thread_self) {
        lock_take(&thread_self->lock);
        thread_refresh_own_name(thread_self);
        lock_release(&thread_self->lock);
    }
    threads_each(charge_remainder);
}

struct ending {
    enum ending_kind kind;
    int code;
};

static void end_sampling(void *argument)
{
    const struct ending *ending = argument;
    settle_threads();
    windows_stop_sampling();
    if (library.control && library.control->wants_maps)
        call_with_descriptors(save_maps, NULL);
    mark_end(ending->kind, ending->code);
}

void windows_end(enum ending_kind ending, int code)
{
    if (!is_live())
        return;
    call_briefly(end_sampling, &(struct ending){ending, code});
    if (library.mode == MODE_BY_HAND)
        by_hand_report(BY_HAND_LAST);
}

const char *windows_before_exec(struct arena *arena, bool continues)
{
    if (library.mode == MODE_DORMANT)
        return "";
    settle_threads();
    mark_end(ENDING_EXEC, 0);
    return library.mode == MODE_BY_HAND ? by_hand_before_exec(arena, continues) : "";
}

void windows_after_failed_exec(void)
{
    if (library.mode != MODE_DORMANT)
        mark_end(ENDING_UNKNOWN, 0);
}
