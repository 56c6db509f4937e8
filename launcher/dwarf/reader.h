/* Source lines and inlined frames from one file's DWARF. Only the units that hold a sampled address are read
 * beyond their first entry. */
#pragma once

#include "shared/symbols/extension.h"

/* As `open`, `locate` and `close` of a names_extension. */
struct source_reader *reader_open(const struct elf_file *file, const struct elf_file *shared,
                                  const char **problem);
struct source_chain reader_locate(struct source_reader *reader, uint64_t address, struct arena *arena);
void reader_close(struct source_reader *reader);
