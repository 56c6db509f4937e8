/* Reads folded stacks or a `stacks` file. */
#include <stdlib.h>
#include <string.h>

#include "launcher/saved/text_reader.h"
#include "shared/base/text.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct saved_source source = {.fd = -1, .buffer = calloc(size + 1, 1), .end = size, .ended = true};
    if (!source.buffer)
        abort();
    memcpy(source.buffer, data, size);
    struct profile profile;
    profile_init(&profile);
    struct text_input input = {.name = "input", .interval_ns = NS_PER_MS, .timeline = true};
    const char *problem = text_input_read(&input, &source, &profile);
    if (!problem)
        exercise_profile(&profile);
    else if (!text_matches_glob(problem, "input:?*: ?*"))
        abort();
    profile_free(&profile);
    free(source.buffer);
    return 0;
}
