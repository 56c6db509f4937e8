#include "shared/python/runtime.h"

#include <elf.h>
#include <string.h>

#include "shared/base/format.h"
#include "shared/symbols/image.h"

enum { HEADER_BYTES = 2048, MOST_DYNAMIC_ENTRIES = 1024, LONGEST_CHAIN = 256, LONGEST_SYMBOL = 32 };
enum { RELEASE_CANDIDATE = 0xC }; /* layouts change up to the last beta */

/* The dynamic symbols of a loaded image. */
struct exports {
    struct python_memory *memory;
    unsigned word_size;
    uint64_t start, end, bias;
    uint64_t hash_table, symbols, names;
};

struct export
{
    uint64_t address, size;
};

static bool open_exports(struct exports *exports, struct python_memory *memory, uint64_t start)
{
    uint8_t headers[HEADER_BYTES];
    struct elf_image image;
    struct elf_segment dynamic;
    if (!python_read(memory, start, headers, sizeof headers) ||
        !elf_image_parse(&image, headers, sizeof headers) ||
        !elf_image_find_segment(&image, PT_DYNAMIC, &dynamic))
        return false;
    unsigned word = image.word_size;
    uint64_t bias = start - image.start;
    *exports = (struct exports){
        .memory = memory, .word_size = word, .start = start, .end = image.end + bias, .bias = bias};
    for (unsigned i = 0; i < MOST_DYNAMIC_ENTRIES; i++) {
        uint64_t entry = dynamic.address + bias + i * 2 * word, tag = python_read_number(memory, entry, word);
        if (tag == DT_NULL)
            break;
        uint64_t *table = tag == DT_GNU_HASH ? &exports->hash_table
                          : tag == DT_SYMTAB ? &exports->symbols
                          : tag == DT_STRTAB ? &exports->names
                                             : NULL;
        if (!table)
            continue;
        *table = python_read_number(memory, entry + word, word);
        /* Some loaders relocate these entries and some do not. */
        if (*table < start)
            *table += bias;
    }
    return exports->hash_table && exports->symbols && exports->names;
}

static struct export symbol_if_named(const struct exports *exports, uint32_t index, const char *name)
{
    struct python_memory *memory = exports->memory;
    Elf64_Sym symbol = {0};
    Elf32_Sym narrow = {0};
    if (exports->word_size == 8)
        python_read(memory, exports->symbols + index * (uint64_t)sizeof symbol, &symbol, sizeof symbol);
    else if (python_read(memory, exports->symbols + index * (uint64_t)sizeof narrow, &narrow, sizeof narrow))
        symbol = (Elf64_Sym){.st_name = narrow.st_name,
                             .st_shndx = narrow.st_shndx,
                             .st_value = narrow.st_value,
                             .st_size = narrow.st_size};
    char found[LONGEST_SYMBOL];
    size_t size = strlen(name) + 1;
    if (symbol.st_shndx == SHN_UNDEF || !python_read(memory, exports->names + symbol.st_name, found, size) ||
        memcmp(found, name, size) != 0)
        return (struct export){0};
    return (struct export){symbol.st_value + exports->bias, symbol.st_size};
}

static struct export find_export(const struct exports *exports, const char *name)
{
    struct python_memory *memory = exports->memory;
    struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    } header;
    if (!python_read(memory, exports->hash_table, &header, sizeof header) || !header.bucket_count)
        return (struct export){0};
    uint32_t hash = 5381;
    for (const char *next = name; *next; next++)
        hash = hash * 33 + (uint8_t)*next;
    uint64_t buckets =
        exports->hash_table + sizeof header + (uint64_t)header.filter_words * exports->word_size;
    uint64_t chains = buckets + 4 * ((uint64_t)header.bucket_count - header.first_symbol);
    uint32_t index =
        (uint32_t)python_read_number(memory, buckets + 4 * (uint64_t)(hash % header.bucket_count), 4);
    for (unsigned step = 0; index && step < LONGEST_CHAIN; step++, index++) {
        uint64_t link = python_read_number(memory, chains + 4 * (uint64_t)index, 4);
        struct export found =
            (link | 1) == (hash | 1) ? symbol_if_named(exports, index, name) : (struct export){0};
        if (found.address || link & 1)
            return found;
    }
    return (struct export){0};
}

/* Gives the minor version of a released Python 3, else 0. */
static unsigned read_version(struct python_runtime *runtime, const struct exports *exports)
{
    uint64_t symbol = find_export(exports, "Py_Version").address;
    if (symbol) {
        uint32_t version = (uint32_t)python_read_number(exports->memory, symbol, 4);
        unsigned major = version >> 24, minor = version >> 16 & 0xFF;
        bool released = (version >> 4 & 0xF) >= RELEASE_CANDIDATE;
        format_string(runtime->version, sizeof runtime->version, "%u.%u%s", major, minor,
                      released ? "" : " (alpha or beta)");
        return major == 3 && released ? minor : 0;
    }
    /* Before 3.11 only running code holds the number, so go by a function that each version brought. */
    unsigned minor = find_export(exports, "Py_NewRef").address         ? 10
                     : find_export(exports, "PyFrame_GetBack").address ? 9
                                                                       : 0;
    format_string(runtime->version, sizeof runtime->version, minor ? "3.%u" : "3.8 or older", minor);
    return minor;
}

enum python_finding python_runtime_find(struct python_runtime *runtime, struct python_memory *memory,
                                        uint64_t start)
{
    struct exports exports;
    if (!open_exports(&exports, memory, start) || !find_export(&exports, "PyEval_EvalFrameEx").address)
        return PYTHON_ABSENT;
    struct export eval = find_export(&exports, "_PyEval_EvalFrameDefault");
    *runtime = (struct python_runtime){
        .address = find_export(&exports, "_PyRuntime").address,
        .image_start = start,
        .image_end = exports.end,
        .eval_start = eval.address,
        .eval_end = eval.address + eval.size,
    };
    unsigned minor = read_version(runtime, &exports);
    return runtime->address && eval.address &&
                   python_layout_load(&runtime->layout, memory, minor, exports.word_size, runtime->address)
               ? PYTHON_FOUND
               : PYTHON_UNSUPPORTED;
}

void python_runtime_free(struct python_runtime *runtime)
{
    cache_free(&runtime->eval_callers);
    cache_free(&runtime->frames);
}

void python_explain_unsupported(const struct python_runtime *runtime, char line[PYTHON_EXPLANATION_SIZE])
{
    format_string(line, PYTHON_EXPLANATION_SIZE,
                  PYTHON_EXPLANATION_START "%s: prof knows CPython 3.%u to 3.%u", runtime->version,
                  PYTHON_OLDEST_MINOR, PYTHON_NEWEST_MINOR);
}
