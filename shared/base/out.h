/* Buffered output with a sticky error: write freely, and ask out_flush at the end. */
#pragma once

#include "shared/base/macros.h"

struct out {
    /* Takes each full buffer and returns 0 or a negative errno. Embed the struct to write elsewhere. */
    int (*drain)(struct out *out, const char *bytes, size_t size);
    int fd;
    int error;
    size_t used;
    char buffer[16384];
};

void out_init(struct out *out, int fd);
void out_bytes(struct out *out, const void *bytes, size_t size);
void out_string(struct out *out, const char *text);
void out_format(struct out *out, const char *format, ...) PRINTF_LIKE(2);
/* Returns 0, or the first failure as a negative errno. */
int out_flush(struct out *out);

static inline void out_char(struct out *out, char byte)
{
    if (out->used == sizeof out->buffer)
        out_flush(out);
    out->buffer[out->used++] = byte;
}
