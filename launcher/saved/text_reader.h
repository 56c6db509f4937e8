/* Reading folded stacks and `stacks` files, which are untrusted. The content tells which of the two it is. */
#pragma once

#include "launcher/saved/source.h"
#include "shared/profile/profile.h"

struct text_input {
    const char *name;
    uint64_t interval_ns; /* what a sample weighs: such files do not say */
    bool timeline;        /* keep the order of a `stacks` file's lines */
};

/* Fills a fresh profile. Returns NULL, or "NAME:LINE: cause", which lives in the profile. */
const char *text_input_read(const struct text_input *input, struct saved_source *source,
                            struct profile *profile);
