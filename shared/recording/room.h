/* Finding room in a recording, and finding a record again. Private to the writer. */
#pragma once

#include "shared/recording/writer.h"

/* Makes sure of storage up to `end` for the part of the file that starts at `part` and is `limit` bytes long,
 * so that a full disk is a failure and no SIGBUS. `*backed` is how much of the part has it. */
bool room_back(struct recording *recording, uint32_t part, uint32_t *backed, uint32_t end, uint32_t limit);

/* These two give the offset of a new record that ends below `limit`, or 0. The second copies one in. */
uint32_t room_allocate(struct recording *recording, size_t size, uint32_t limit);
uint32_t room_add(struct recording *recording, const void *record, size_t size, uint32_t limit);
/* Pushes a record, which starts with its `next`, on a list. Returns `offset`. */
uint32_t room_publish(struct recording *recording, uint32_t *list, uint32_t offset);

/* Whole stacks stop short of the end, which leaves room for the leaves of those that come later. */
static inline uint32_t room_for_stacks(const struct recording *recording)
{
    return recording->records_end - recording->records_end / 8;
}

/* Returns `offset`. */
static inline uint32_t room_remember(struct recording *recording, uint64_t key, uint32_t offset)
{
    if (offset)
        cache_put(&recording->index, key | 1, offset);
    return offset;
}

static inline uint32_t room_recall(const struct recording *recording, uint64_t key)
{
    return (uint32_t)cache_get(&recording->index, key | 1);
}

static inline void room_prefetch(const struct recording *recording, uint64_t key)
{
    cache_prefetch(&recording->index, key | 1);
}
