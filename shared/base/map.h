/* A hash table from 64-bit keys to non-zero 32-bit values, most often indexes into a vector. A key is
 * either the thing itself or a 64-bit hash of it: among a million things, two share a hash once in 40
 * million runs. A zeroed struct is an empty map. */
#pragma once

#include "shared/base/arena.h"

struct map {
    struct map_slot *slots;
    uint32_t count, capacity;
};

/* 0 if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
/* The place of the key's value, valid until the next call. It holds 0 for a new key: store a value. */
uint32_t *map_place(struct map *map, struct arena *arena, uint64_t key);
