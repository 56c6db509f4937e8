#include "shared/python/memory.h"

#include <string.h>

#include "shared/base/sys.h"

static bool page_is_readable(struct python_own_memory *own, uintptr_t page)
{
    uintptr_t *known = &own->readable_pages[page % COUNT_OF(own->readable_pages)];
    if (*known != page && sys_is_readable(page * SMALLEST_PAGE))
        *known = page;
    return page && *known == page;
}

static bool read_own(struct python_memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct python_own_memory *own = CONTAINER_OF(memory, struct python_own_memory, memory);
    if (!address || address > UINTPTR_MAX - size)
        return false;
    uintptr_t start = (uintptr_t)address;
    for (uintptr_t page = start / SMALLEST_PAGE; page <= (start + size - 1) / SMALLEST_PAGE; page++)
        if (!page_is_readable(own, page))
            return false;
    memcpy(bytes, (const void *)start, size);
    memory->window_start = start - start % SMALLEST_PAGE;
    memory->window_size = SMALLEST_PAGE;
    memory->window = (const uint8_t *)(uintptr_t)memory->window_start;
    return true;
}

void python_own_memory_init(struct python_own_memory *own)
{
    *own = (struct python_own_memory){.memory.read = read_own};
}
