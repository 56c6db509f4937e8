/* A batch of addresses in search of names. There are far fewer of them than there are symbols, so they are
 * what is sorted, and each source of names makes one pass over its own entries. */
#pragma once

#include "shared/base/arena.h"

struct lookup_match {
    const char *name; /* NULL while there is none */
    uint64_t start;
    uint8_t type, binding;
    bool verbatim; /* no linker's symbol: it is shown as it is */
};

struct lookup {
    VECTOR(uint64_t) addresses;
    struct lookup_match *matches; /* by the index of the address */
    uint64_t steps_left;
};

/* Start from a zeroed struct, add addresses in any order, repeats included, and then sort. */
void lookup_add(struct lookup *lookup, struct arena *arena, uint64_t address);
void lookup_sort(struct lookup *lookup, struct arena *arena);

/* The index of the first address that is not below this one; the count if there is none. */
uint32_t lookup_index(const struct lookup *lookup, uint64_t address);

struct lookup_span {
    uint32_t first, end;
};

/* The indexes of the addresses in a range. Real ranges seldom overlap; once corrupt ones have done so for
 * long enough to make a pass quadratic, every span is empty. */
struct lookup_span lookup_span(struct lookup *lookup, uint64_t start, uint64_t size);

bool lookup_is_complete(const struct lookup *lookup);

/* Of an address that was added. */
static inline struct lookup_match *lookup_match_of(const struct lookup *lookup, uint64_t address)
{
    return &lookup->matches[lookup_index(lookup, address)];
}
