#include "shared/base/hash.h"

#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    uint64_t word;
    hash = hash_add(hash, size);
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        hash = hash_add(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | next[size - 1];
    return hash_add(hash, word);
}

uint64_t hash_string(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}
