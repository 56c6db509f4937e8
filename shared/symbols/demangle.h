/* From a linker's symbol to the name that people know. */
#pragma once

#include "shared/base/arena.h"

/* Longer symbols stay mangled, since the demanglers' stack grows with them. Longer results are cut. */
enum { DEMANGLE_LONGEST_SYMBOL = 2048, DEMANGLE_LONGEST_NAME = 8192 };
enum { DEMANGLE_STACK_SIZE = 768 * 1024 }; /* enough for any symbol */

/* Drops the version and the suffixes of compilers' copies (.cold, .isra.0 ...), and demangles C++ and Rust
 * without argument lists, ABI tags or hashes. The result is in the arena. */
const char *demangle_symbol(struct arena *arena, const char *symbol);
