/* The memory of a process that holds a Python interpreter: our own, another's, or a copy of some of it. */
#pragma once

#include "shared/base/macros.h"

/* Embed it to give `read` its context. */
struct python_memory {
    /* Copies all of the bytes or returns false. It must survive any address. */
    bool (*read)(struct python_memory *memory, uint64_t address, void *bytes, size_t size);
    /* A short cut, which `read` may move: the `window_size` bytes from `window_start` on are at `window`. */
    uint64_t window_start, window_size;
    const uint8_t *window;
};

/* The bytes at an address, in place or else copied to `spare`; NULL if they cannot be read. */
static inline const uint8_t *python_view(struct python_memory *memory, uint64_t address, size_t size,
                                         void *spare)
{
    uint64_t offset = address - memory->window_start;
    if (LIKELY(offset < memory->window_size && size <= memory->window_size - offset))
        return memory->window + offset;
    return memory->read(memory, address, spare, size) ? spare : NULL;
}

/* An unsigned number of up to 8 bytes; 0 if it cannot be read. */
static inline uint64_t python_read_number(struct python_memory *memory, uint64_t address, unsigned size)
{
    uint64_t number = 0;
    return memory->read(memory, address, &number, size) ? number : 0;
}

/* Our own memory, for the length of one sample. It asks the kernel about each page once. */
struct python_own_memory {
    struct python_memory memory;
    uintptr_t readable_pages[512];
};

void python_own_memory_init(struct python_own_memory *own);
