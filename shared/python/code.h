/* What a frame runs: the name, file and line, read from its code object. Nothing is remembered between calls,
 * so a code object that is freed and replaced can never lend its name to the next. */
#pragma once

#include "shared/python/walk.h"

struct python_code {
    uint64_t address;
    uint64_t name, file, lines; /* objects */
    uint64_t bytecode_size;     /* 0 before 3.11 */
    uint64_t copies;
    int32_t first_line;
};

enum { PYTHON_NAME_SIZE = 512, PYTHON_FILE_SIZE = 4096 };

/* Longer names are cut. Zero `file_object` before the first use in each sample: with it, a run of frames from
 * one file reads the path once. */
struct python_label {
    uint64_t file_object;
    const char *base_name;
    char name[2 * PYTHON_NAME_SIZE]; /* qualified_name (file.py) */
    char file[PYTHON_FILE_SIZE];
};

/* False if there is no code object at that address. */
bool python_code_read(struct python_code *code, struct python_runtime *runtime, struct python_memory *memory,
                      uint64_t address);
/* False if its strings are no strings. */
bool python_code_label(const struct python_code *code, struct python_runtime *runtime,
                       struct python_memory *memory, struct python_label *label);

/* Whether the interpreter made it for its own ends, and tracebacks leave it out. */
static inline bool python_code_is_shim(const struct python_code *code)
{
    return code->name == code->file && code->first_line == 0;
}

struct python_place {
    uint32_t line;  /* 0 if the instruction has none */
    bool returning; /* the frame is at its last instruction; never set before 3.11 */
};

/* False if the frame's position lies outside the code. */
bool python_code_place(const struct python_code *code, const struct python_runtime *runtime,
                       struct python_memory *memory, const struct python_frame *frame,
                       struct python_place *place);
