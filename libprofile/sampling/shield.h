/* Shielding blocking calls from a fine timer, which would cut them short in spite of SA_RESTART.
 *
 * The cheap shield is to block the signal. That is only right for a signal that the program has no use for,
 * so while samples come by SIGALRM or SIGPROF the timer is paused instead, and a process that makes many
 * calls is moved to the spare signal. Shields do not nest: a call made by a handler ends the one that it
 * broke into. */
#pragma once

#include "libprofile/threads/thread.h"

/* Set by our handlers when they alone have made a system call fail with EINTR. Interposers clear it before a
 * call, and repeat the call if it is set afterwards. */
extern __thread bool shield_broke_call;
/* The program has given a socket a timeout, so reads and writes, stdio's too, can fail with EINTR. */
extern bool shield_sockets_time_out;
/* Something else than samples comes by the spare signal, which must therefore stay unblocked. */
extern bool shield_must_pause;

struct shield {
    struct thread *thread; /* NULL if none went up */
    bool masked;
};

/* Call them only while library.fine. They keep errno. `call` is the function about to be called. */
struct shield shield_raise(const void *call, bool may_mask);
void shield_lower(struct shield shield);
/* The thread is leaving whatever call it is in, by longjmp. */
void shield_abandon(void);
/* With the thread's lock, on its work stack: charges the call that it was in, and aims the timer again. */
void shield_settle(struct thread *thread, uint64_t now_ns);
