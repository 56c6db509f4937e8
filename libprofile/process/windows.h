/* The course of a process's profile: sampling starts and stops, windows close, and the image ends. Whether
 * the launcher or the library then reports is decided here. Unless they say otherwise, these may be called
 * from the program's context or from a handler, but not on the work stack; they keep errno. */
#pragma once

#include "shared/base/arena.h"
#include "shared/profile/facts.h"

extern int windows_quick_exit_status;

/* These three with every signal blocked, on a stack of ours. */
void windows_start_sampling(void);
void windows_stop_sampling(void);
void windows_begin_in_child(void);

/* Reports on the open window, and opens the next. */
void windows_close(void);
/* Drops what the open window holds. */
void windows_clear(void);
/* The timer for --every and --delay has fired. */
void windows_keep_schedule(void);
/* The process is about to end. */
void windows_end(enum ending_kind ending, int code);

/* On the work stack. Returns what the next image must be told to go on with the profile, if
 * it `continues`. */
const char *windows_before_exec(struct arena *arena, bool continues);
void windows_after_failed_exec(void);
