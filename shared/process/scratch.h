/* Where recordings live: a private folder, prof-UID, in the temporary folder. It holds each launcher's run
 * folder, and the recordings of processes that were preloaded by hand. */
#pragma once

#include "shared/base/macros.h"

struct scratch_choice {
    const char *preferred; /* the value of TMPDIR, or NULL */
    bool in_memory;        /* without TMPDIR: /dev/shm before /tmp */
    /* Makes what is wanted inside the private folder. Returns 0 or a negative errno. */
    int (*make)(void *context, const char *private_folder);
    void *context;
    bool quiet;
};

/* Tries the temporary folders in turn, and says why if TMPDIR was of no use. Returns 0 or a
 * negative errno. */
int scratch_make(const struct scratch_choice *choice);
/* Removes what dead launchers and reported processes have left in a private folder. */
void scratch_sweep(const char *private_folder);
/* Removes a file, or a run folder and its files; then the private folder, if that leaves it empty. */
void scratch_remove(const char *path);
