/* prof's own lines on standard error: "prof: ...", made printable and written in one piece. */
#pragma once

#include <stdarg.h>

#include "shared/base/macros.h"

/* Gives the descriptor to speak on, or -1 to stay silent. NULL means 2. */
extern int (*say_descriptor)(void);
extern bool say_debug_enabled;

void say(const char *format, ...) PRINTF_LIKE(1);
void say_v(const char *format, va_list arguments);
void say_debug(const char *format, ...) PRINTF_LIKE(1);
