/* Telling the program's own processes from others. */
#pragma once

#include "shared/base/macros.h"

/* Whether that process is our child, or in a descendant, our parent or sibling. Safe in a handler. */
bool kin_includes(int pid);
