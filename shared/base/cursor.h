/* Bounds-checked reading of foreign bytes, little-endian. A read past the end gives 0 and sets `failed`,
 * which stays set: read a whole structure, then check once. */
#pragma once

#include "shared/base/macros.h"

struct cursor {
    const uint8_t *start, *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    const uint8_t *start = bytes;
    return (struct cursor){.start = start, .at = start, .end = size ? start + size : start};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline size_t cursor_offset(const struct cursor *cursor)
{
    return (size_t)(cursor->at - cursor->start);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->end;
}

/* Moves past `size` bytes and returns them, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    return bytes;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (cursor->failed)
        return;
    cursor->at = cursor->start;
    cursor_take(cursor, offset);
}

/* A cursor over the next `size` bytes, which this one moves past. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    struct cursor part = cursor_over(bytes, cursor->failed ? 0 : (size_t)size);
    part.failed = cursor->failed;
    return part;
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, unsigned size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    uint64_t value = 0;
    if (bytes && __builtin_constant_p(size))
        __builtin_memcpy(&value, bytes, size);
    else
        while (bytes && size)
            value = value << 8 | bytes[--size];
    return value;
}

static inline int64_t cursor_signed(struct cursor *cursor, unsigned size)
{
    unsigned unused_bits = (64 - 8 * size) % 64;
    return (int64_t)(cursor_number(cursor, size) << unused_bits) >> unused_bits;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_number(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_number(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_number(cursor, 8);
}

/* LEB128, of any length. */
uint64_t cursor_leb(struct cursor *cursor, bool is_signed);

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return LIKELY(cursor_left(cursor) && *cursor->at < 0x80) ? *cursor->at++ : cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)cursor_leb(cursor, true);
}

/* A NUL-terminated string in place; "" on failure. */
const char *cursor_string(struct cursor *cursor);
