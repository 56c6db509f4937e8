/* The signal that asks for a report may be sent to the command, which would die of it without the library.
 * So under a sampler from outside, the command's first thread stays traced, to catch that one signal. */
#pragma once

#include "launcher/run/session.h"

/* Does nothing where it is not needed, or where ptrace is refused. */
void guard_begin(const struct session *session);
/* Returns true if that status was the guard's business alone. */
bool guard_on_wait(struct session *session, int pid, int status);
