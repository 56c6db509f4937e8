/* Demangles one symbol. */
#include <stdlib.h>
#include <string.h>

#include "shared/symbols/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *symbol = arena_copy_bytes(&arena, data, size), *name = demangle_symbol(&arena, symbol);
    if (!*name != !*symbol || strlen(name) > DEMANGLE_LONGEST_NAME + strlen("..."))
        abort();
    arena_free(&arena);
    return 0;
}
