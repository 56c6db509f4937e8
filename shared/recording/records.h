/* Checked access to the records of an untrusted recording. Private to the reader. */
#pragma once

#include "shared/recording/reader.h"

/* NULL, with the reader marked as damaged, unless all of the record lies among the readable ones. */
const void *records_at(struct recording_reader *reader, uint32_t offset, size_t size);
#define RECORD(reader, type, offset) ((const struct type *)records_at(reader, offset, sizeof(struct type)))
/* A private copy, which the writer cannot change under us; "" if there is none. */
const char *records_string(struct recording_reader *reader, struct arena *arena, uint32_t offset);

/* Goes down a list from its newest record, and gives up on one that loops. */
struct records_list {
    uint32_t offset, next, steps;
};

static inline struct records_list records_list_from(const uint32_t *head)
{
    return (struct records_list){.next = ATOMIC_LOAD(head)};
}

/* The next record, whose offset is left in the list; NULL at the end, or at the offset `stop`. */
const void *records_next(struct recording_reader *reader, struct records_list *list, size_t size,
                         uint32_t stop);
#define RECORDS_NEXT(reader, list, type, stop) \
    ((const struct type *)records_next(reader, list, sizeof(struct type), stop))
