#include "launcher/python/snapshot.h"

void snapshot_source_init(struct snapshot_source *source, int pid, struct arena *arena)
{
    *source = (struct snapshot_source){0};
    mirror_init(&source->before, pid, arena);
    mirror_init(&source->head, pid, arena);
    mirror_init(&source->after, pid, arena);
}

static void fetch(struct snapshot_source *source)
{
    struct python_transfer transfer;
    python_transfer_start(&transfer, source->head.pid);
    mirror_renew(&source->before, &transfer);
    mirror_renew(&source->head, &transfer);
    mirror_renew(&source->after, &transfer);
    python_transfer_finish(&transfer);
}

/* From 3.12 the way out of an eval call leads through a stub on the C stack, whose place the next call
 * reuses. */
static bool stub_was_the_same(struct snapshot_source *source, const struct python_layout *layout,
                              uint64_t stub)
{
    uint64_t link = stub + layout->at.frame_previous;
    return python_read_number(&source->before.memory, link, layout->word_size) ==
           python_read_number(&source->after.memory, link, layout->word_size);
}

/* The innermost frame may have been made after the first reading, and its caller has moved on to make it. The
 * rest must have stood still. All are looked at in any case, so that the mirror learns where they are. */
static bool callers_were_the_same(const struct snapshot *snapshot, struct snapshot_source *source,
                                  const struct python_layout *layout)
{
    bool same = true;
    for (size_t i = 0; i < snapshot->depth; i++) {
        const struct python_frame *frame = &snapshot->frames[i];
        bool through_stub = frame->anchor && i + 1 < snapshot->depth;
        same &= python_frame_is_in(&source->before.memory, layout, frame, i > 1) || (i == 0 && !through_stub);
        same &= !through_stub || stub_was_the_same(source, layout, frame->anchor);
    }
    return same;
}

static enum snapshot_outcome read_frames(struct snapshot *snapshot, struct snapshot_source *source,
                                         struct python_walk *walk)
{
    walk->memory = &source->after.memory;
    walk->cframe = 0;
    snapshot->depth = 0;
    while (snapshot->depth < COUNT_OF(snapshot->frames) &&
           python_walk_next(walk, &snapshot->frames[snapshot->depth]))
        snapshot->depth++;
    snapshot->cut = walk->state == PYTHON_WALK_GOING;
    snapshot->doubtful = walk->doubtful;
    if (!callers_were_the_same(snapshot, source, walk->layout) || walk->state == PYTHON_WALK_BROKEN)
        return SNAPSHOT_TORN;
    return snapshot->depth ? SNAPSHOT_TAKEN : SNAPSHOT_EMPTY;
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
    enum snapshot_outcome outcome = read_frames(snapshot, source, &walk);
    return source->head.missed || source->before.missed || source->after.missed ? SNAPSHOT_MISSED : outcome;
}
