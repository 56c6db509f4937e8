/* The Python stack of a thread that goes on running.
 *
 * One system call reads the frames, then which of them is innermost, then the frames again. If the callers of
 * that frame are the same both times, they were its callers in between. */
#pragma once

#include "launcher/python/mirror.h"
#include "shared/python/threads.h"
#include "shared/python/walk.h"
#include "shared/recording/writer.h"

/* Kept for each thread. */
struct snapshot_source {
    struct python_thread_key key;
    uint64_t state; /* 0 if the thread has none */
    struct mirror before, head, after;
};

enum snapshot_outcome {
    SNAPSHOT_TAKEN,
    SNAPSHOT_EMPTY,  /* the thread runs no Python code */
    SNAPSHOT_MISSED, /* its frames were not where they used to be; the next one will know better */
    SNAPSHOT_TORN,
};

struct snapshot {
    bool holds_gil;
    bool doubtful; /* see python_walk */
    bool cut;
    size_t depth;
    struct python_frame frames[RECORDING_MAX_DEPTH]; /* innermost first */
};

void snapshot_source_init(struct snapshot_source *source, int pid, struct arena *arena);
/* With `needs_gil`, a thread that lacks it counts as empty. */
enum snapshot_outcome snapshot_take(struct snapshot *snapshot, struct snapshot_source *source,
                                    const struct python_runtime *runtime, bool needs_gil);
