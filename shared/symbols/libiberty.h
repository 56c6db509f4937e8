/* libiberty's demanglers, made fit to run inside other programs. */
#pragma once

#include "shared/base/macros.h"

typedef void libiberty_collector(const char *piece, size_t size, void *context);

/* Each hands the name to `collect` in pieces, and returns false if the symbol is not of its language. */
bool libiberty_demangle_cpp(const char *symbol, libiberty_collector *collect, void *context);
bool libiberty_demangle_rust(const char *symbol, libiberty_collector *collect, void *context);

/* What our copy of the archive calls in place of libc's allocator and stdio: see scripts/make/names.mk. */
void *libiberty_malloc(size_t size);
void *libiberty_realloc(void *old, size_t size);
void libiberty_free(void *block);
int libiberty_sprintf(char *buffer, const char *format, ...);
int libiberty_snprintf(char *buffer, size_t size, const char *format, ...);
int libiberty_sprintf_chk(char *buffer, int flag, size_t room, const char *format, ...);
int libiberty_snprintf_chk(char *buffer, size_t size, int flag, size_t room, const char *format, ...);
