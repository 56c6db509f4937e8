#include "launcher/python/mirror.h"

#include <string.h>

enum {
    GRAIN = 256, /* a little more than was asked for spares a miss at the next call */
    /* Spans that nothing has read are dropped once so many have been fetched: rarely while they are few. */
    REVIEW_COST = 512,
    REVIEW_AGE = 4,
    MOST_SPANS = 1 << 14,
};

struct range {
    uint32_t low, high; /* in a page; empty if `high` is 0 */
};

struct mirror_span {
    uint64_t page;
    struct range planned, held, used;
    bool failed;
    uint8_t *bytes; /* a page for each copy */
};

static void widen(struct range *range, struct range more)
{
    *range =
        range->high ? (struct range){MIN_OF(range->low, more.low), MAX_OF(range->high, more.high)} : more;
}

static struct range rounded(struct range range)
{
    return (struct range){range.low / GRAIN * GRAIN, ROUND_UP(range.high, GRAIN)};
}

static struct mirror_span *find_span(struct mirror *mirror, uint64_t page)
{
    uint16_t *hint = &mirror->hints[page % COUNT_OF(mirror->hints)];
    if (LIKELY(*hint < mirror->in_use && mirror->spans.items[*hint].page == page))
        return &mirror->spans.items[*hint];
    uint32_t index = 0;
    while (index < mirror->in_use && mirror->spans.items[index].page != page)
        index++;
    if (index == MOST_SPANS)
        return NULL;
    if (index == mirror->spans.count)
        VECTOR_PUSH(mirror->arena, &mirror->spans)->bytes =
            arena_alloc(mirror->arena, mirror->copies, SMALLEST_PAGE);
    struct mirror_span *span = &mirror->spans.items[index];
    if (index == mirror->in_use) {
        *span = (struct mirror_span){.page = page, .bytes = span->bytes};
        mirror->in_use++;
    }
    *hint = (uint16_t)index;
    return span;
}

static void fetch_on_the_spot(struct mirror *mirror, struct mirror_span *span)
{
    struct python_transfer transfer;
    python_transfer_start(&transfer, mirror->remote);
    python_transfer_add(&transfer, span->page * SMALLEST_PAGE, span->bytes, SMALLEST_PAGE, &span->failed);
    python_transfer_finish(&transfer);
    for (unsigned copy = 1; copy < mirror->copies; copy++)
        memcpy(span->bytes + copy * SMALLEST_PAGE, span->bytes, SMALLEST_PAGE);
    span->held = (struct range){0, SMALLEST_PAGE};
    mirror->missed |= !span->failed;
}

static bool read_mirror(struct python_memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct mirror *mirror = CONTAINER_OF(memory, struct mirror, memory);
    for (uint8_t *next = bytes; size;) {
        struct mirror_span *span = find_span(mirror, address / SMALLEST_PAGE);
        if (!span || span->failed)
            return false;
        uint32_t low = address % SMALLEST_PAGE, length = (uint32_t)MIN_OF(size, SMALLEST_PAGE - low);
        struct range wanted = {low, low + length};
        if (UNLIKELY(wanted.low < span->held.low || wanted.high > span->held.high))
            fetch_on_the_spot(mirror, span);
        if (span->failed)
            return false;
        widen(&span->used, wanted);
        memcpy(next, span->bytes + mirror->shown * SMALLEST_PAGE + low, length);
        next += length;
        address += length;
        size -= length;
    }
    return true;
}

void mirror_init(struct mirror *mirror, struct python_remote *remote, struct arena *arena, unsigned copies)
{
    *mirror = (struct mirror){.memory.read = read_mirror, .remote = remote, .arena = arena, .copies = copies};
}

void mirror_renew(struct mirror *mirror)
{
    mirror->cost += mirror->in_use;
    bool review = ++mirror->age >= REVIEW_AGE && mirror->cost >= REVIEW_COST;
    if (review)
        mirror->age = mirror->cost = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < mirror->in_use; i++) {
        struct mirror_span span = mirror->spans.items[i];
        if (review)
            span.planned = (struct range){0};
        if (span.used.high)
            widen(&span.planned, rounded(span.used));
        if (review)
            span.used = (struct range){0};
        span.held = span.planned;
        if (span.failed || !span.planned.high)
            continue;
        mirror->spans.items[i] = mirror->spans.items[kept];
        mirror->spans.items[kept++] = span;
    }
    mirror->in_use = kept;
    mirror->missed = false;
}

void mirror_plan(struct mirror *mirror, unsigned copy, struct python_transfer *transfer)
{
    for (uint32_t i = 0; i < mirror->in_use; i++) {
        struct mirror_span *span = &mirror->spans.items[i];
        python_transfer_add(transfer, span->page * SMALLEST_PAGE + span->held.low,
                            span->bytes + copy * SMALLEST_PAGE + span->held.low,
                            span->held.high - span->held.low, &span->failed);
    }
}

void mirror_refresh(struct mirror *mirror)
{
    struct python_transfer transfer;
    python_transfer_start(&transfer, mirror->remote);
    mirror_renew(mirror);
    mirror_plan(mirror, 0, &transfer);
    python_transfer_finish(&transfer);
}
