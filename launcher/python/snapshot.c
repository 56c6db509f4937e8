#include "launcher/python/snapshot.h"

enum { BEFORE, AFTER, COPIES };

void snapshot_source_init(struct snapshot_source *source, struct python_remote *remote, struct arena *arena)
{
    *source = (struct snapshot_source){0};
    mirror_init(&source->head, remote, arena, 1);
    mirror_init(&source->frames, remote, arena, COPIES);
}

static void fetch(struct snapshot_source *source)
{
    struct python_transfer transfer;
    python_transfer_start(&transfer, source->head.remote);
    mirror_renew(&source->head);
    mirror_renew(&source->frames);
    mirror_plan(&source->frames, BEFORE, &transfer);
    mirror_plan(&source->head, 0, &transfer);
    mirror_plan(&source->frames, AFTER, &transfer);
    python_transfer_finish(&transfer);
}

/* The innermost frame may have been made after the first reading, and its caller has moved on to make it. The
 * rest must have stood still. */
static bool callers_were_the_same(const struct snapshot *snapshot, struct python_walk *callers)
{
    struct python_frame frame;
    for (size_t i = 1; i < snapshot->depth; i++) {
        const struct python_frame *after = &snapshot->frames[i];
        if (!python_walk_next(callers, &frame) || frame.code != after->code ||
            (i > 1 && frame.position != after->position))
            return false;
    }
    return snapshot->cut || (!python_walk_next(callers, &frame) && callers->state == PYTHON_WALK_WHOLE);
}

static enum snapshot_outcome read_frames(struct snapshot *snapshot, struct mirror *frames,
                                         struct python_walk *walk)
{
    frames->shown = AFTER;
    walk->memory = &frames->memory;
    walk->cframe = 0;
    if (!python_walk_next(walk, &snapshot->frames[0]))
        return walk->state == PYTHON_WALK_WHOLE ? SNAPSHOT_EMPTY : SNAPSHOT_TORN;
    struct python_walk callers = *walk;
    snapshot->depth = 1;
    while (snapshot->depth < COUNT_OF(snapshot->frames) &&
           python_walk_next(walk, &snapshot->frames[snapshot->depth]))
        snapshot->depth++;
    snapshot->cut = walk->state == PYTHON_WALK_GOING;
    snapshot->doubtful = walk->doubtful;
    frames->shown = BEFORE;
    return walk->state != PYTHON_WALK_BROKEN && callers_were_the_same(snapshot, &callers) ? SNAPSHOT_TAKEN
                                                                                          : SNAPSHOT_TORN;
}

enum snapshot_outcome snapshot_take(struct snapshot *snapshot, struct snapshot_source *source,
                                    const struct python_runtime *runtime, bool needs_gil)
{
    struct python_memory *head = &source->head.memory;
    fetch(source);
    snapshot->holds_gil = python_thread_holds_gil(runtime, head, source->state);
    if (!python_thread_matches(runtime, head, source->state, source->key) ||
        (needs_gil && !snapshot->holds_gil))
        return SNAPSHOT_EMPTY;
    struct python_walk walk;
    python_walk_start(&walk, runtime, head, source->state);
    enum snapshot_outcome outcome = read_frames(snapshot, &source->frames, &walk);
    return source->head.missed || source->frames.missed ? SNAPSHOT_MISSED : outcome;
}
