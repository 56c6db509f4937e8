/* The launcher's part of naming: DWARF, MiniDebugInfo and debuginfod. */
#pragma once

#include "shared/symbols/extension.h"

/* For the `extension` of a `struct names`. It costs nothing until it is used: libdw, liblzma and
 * libdebuginfod are loaded when first needed, and one that is absent becomes a note in the report. */
const struct names_extension *dwarf_names_extension(void);
