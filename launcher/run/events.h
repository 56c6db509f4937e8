/* What wakes the launcher: signals, its children, the library, and the clock. All of them bump one futex. */
#pragma once

#include "shared/base/macros.h"

/* Catches the signals that prof acts on or passes on. `dump_signal` may be SIGNAL_NONE. */
void events_start(int dump_signal);
/* For a forked child: puts every disposition and the mask back as prof inherited them, but leaves
 * `held_signal` blocked unless that is 0. */
void events_restore(int held_signal);
/* How prof inherited a signal that it catches. */
bool events_was_blocked(int signal);
bool events_was_ignored(int signal);
/* Has the handler of SIGCHLD call that function, until this is called with NULL. */
void events_call_on_child(void (*function)(void));
/* Waits on this word from now on, so that other processes can wake us too. */
void events_share_word(uint32_t *word);

/* Take a ticket, look for work, then wait: whatever happens after the ticket ends the wait. */
uint32_t events_ticket(void);
void events_wait(uint32_t ticket, uint64_t deadline_ns);
/* Makes the coming wait return at once. */
void events_wake(void);

struct events_signal {
    int number;
    bool from_terminal; /* then the whole foreground group has got it, the command included */
    int sender;         /* a pid, or 0 */
};

/* Takes one signal that has come, SIGCHLD apart. False if there is none. */
bool events_take_signal(struct events_signal *signal);
/* Stops prof as that signal would, and returns once it is continued. */
void events_stop_self(int signal);
/* Ends prof by that signal, without a core dump. */
_Noreturn void events_die_by(int signal);
