/* printf without stdio, locale or allocation. It knows the flags `-`, `0` and `+`, widths and precisions
 * (`*` too), the sizes `l`, `ll` and `z`, and the conversions `d u x c s p f %`. */
#pragma once

#include <stdarg.h>

#include "shared/base/macros.h"

typedef void format_sink(void *context, const char *bytes, size_t size);
void format_to(format_sink *sink, void *context, const char *format, va_list arguments);

/* As snprintf: the result is cut to fit, and its whole length is returned. */
size_t format_string(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
size_t format_string_v(char *buffer, size_t size, const char *format, va_list arguments);
