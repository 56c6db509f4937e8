/* The tables of an ELF file that name code. Each pass gives names to those addresses of a lookup that it
 * covers. The names point into the file, unless they are made in the arena. */
#pragma once

#include "shared/symbols/elf_file.h"
#include "shared/symbols/lookup.h"
#include "shared/unwind/cfi.h"

/* All the symbols of one module. */
struct symbol_tables {
    struct elf_symbols own, debug;
    struct elf_symbols exported, unpacked; /* MiniDebugInfo holds only what is not exported */
    const struct cfi_table *cfi;           /* gives an extent to symbols that state none */
};

/* Of the symbols that hold an address, takes the innermost, by the alias that people know best. */
void symbols_match(const struct symbol_tables *symbols, struct lookup *lookup);

/* These two leave alone an address that has a name. */

/* `name@plt`, for x86-64, i386 and arm64. */
void plt_match(const struct elf_file *file, const struct symbol_tables *symbols, struct lookup *lookup,
               struct arena *arena);
/* The vDSO's exported functions. Many are one jump to code with no symbol, which gets their name too. */
void vdso_match(const struct elf_file *file, const struct cfi_table *cfi, struct lookup *lookup);
