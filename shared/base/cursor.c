#include "shared/base/cursor.h"

uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return cursor->failed ? 0 : value;
    }
    cursor_fail(cursor);
    return 0;
}

const char *cursor_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    while (cursor_u8(cursor)) {
    }
    return cursor->failed ? "" : text;
}
