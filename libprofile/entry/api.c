/* The public functions, for a program that links the library to measure one region. */
#include "libprofile/core/call.h"
#include "libprofile/core/library.h"
#include "libprofile/entry/loaded.h"
#include "libprofile/entry/start.h"
#include "libprofile/process/launcher.h"
#include "libprofile/process/windows.h"
#include "libprofile/reporting/by_hand.h"
#include "libprofile/threads/thread.h"

#pragma GCC visibility push(default)
#include "libprofile/libprofile.h"
#pragma GCC visibility pop

static struct lock lock;

static void set_sampling(void *wanted)
{
    lock_take(&lock);
    if (library.mode != MODE_DORMANT && library.sampling != *(bool *)wanted && launcher_wants_more()) {
        if (library.mode == MODE_BY_HAND)
            by_hand_note_pause(library.sampling);
        if (library.sampling)
            windows_stop_sampling();
        else
            windows_start_sampling();
    }
    lock_release(&lock);
}

static void start_once(void)
{
    /* Under a launcher, sampling starts at `main` or not at all. */
    if (library.mode == MODE_DORMANT && !library.control) {
        library.started_late = true;
        loaded_list();
        start_from_environment();
    }
}

void profileStart(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (library.sandboxed)
        return;
    thread_enter(NULL, NULL);
    pthread_once(&once, start_once);
    call_briefly(set_sampling, &(bool){true});
}

void profileStop(void)
{
    if (!library.sandboxed)
        call_briefly(set_sampling, &(bool){false});
}

void profileClear(void)
{
    windows_clear();
}

void profileShow(void)
{
    if (library.mode == MODE_DORMANT)
        return;
    windows_close();
    if (library.mode == MODE_LAUNCHED)
        launcher_wait_for_look();
}

void profileDone(void)
{
    profileStop();
    profileShow();
}
