/* What the kernel tells of a process. */
#pragma once

#include <sys/resource.h>

#include "shared/base/arena.h"

struct proc_times {
    uint64_t user_ns, system_ns;
};

struct proc_status {
    char name[16];
    char state;
    int parent_pid;
    int thread_count;
    int exit_signal;                 /* what its parent gets when it ends; 0 for none */
    int cpu;                         /* where it ran last */
    struct proc_times own, children; /* of those that it has waited for; in steps of 10 ms */
};

struct proc_times proc_times_of(const struct rusage *usage);
/* `tid` is 0 for the whole process. */
bool proc_read_status(int pid, int tid, struct proc_status *status);
/* The id that a thread has in its own pid namespace; 0 if that cannot be read. */
int proc_inner_id(int pid, int tid);
/* The words of a command as one line, quoted where a shell would need it, and cut if it is very long. */
const char *proc_command_line(struct arena *arena, char *const *words);
