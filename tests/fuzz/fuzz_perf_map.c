/* Matches a perf map against low addresses and the highest one. */
#include <stdlib.h>
#include <string.h>

#include "shared/symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    if (!text)
        abort();
    memcpy(text, data, size);
    struct arena arena = {0};
    struct lookup lookup = {0};
    for (uint64_t address = 0; address < 0x4000; address += 0x80)
        lookup_add(&lookup, &arena, address);
    lookup_add(&lookup, &arena, UINT64_MAX);
    lookup_sort(&lookup, &arena);
    perf_map_match(text, size, &lookup, &arena);
    free(text);
    for (uint32_t i = 0; i < lookup.addresses.count; i++) {
        const struct lookup_match *match = &lookup.matches[i];
        if (match->name &&
            (!*match->name || strchr(match->name, '\n') || match->start > lookup.addresses.items[i]))
            abort();
    }
    arena_free(&arena);
    return 0;
}
