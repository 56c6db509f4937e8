/* Trials of what the samplers need. They are made for real, since no sysctl tells all that a host forbids,
 * and in child processes, since a seccomp filter may kill for a forbidden call. */
#pragma once

#include "shared/base/macros.h"

enum probe {
    PROBE_TRACE_CHILD,
    PROBE_TRACE_OTHER, /* a process of the same user that is no descendant */
    PROBE_READ_CHILD,  /* its memory */
    PROBE_PERF_KERNEL,
    PROBE_PERF_USER,
    PROBE_TIMER,
};

/* Returns 0, or the errno of the refusal; ENOSYS too where the trial was killed. */
int probe_try(enum probe probe);
