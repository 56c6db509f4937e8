/* Strings, without locale or allocation. */
#pragma once

#include "shared/base/macros.h"

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_base_name(const char *path);
/* Cuts to fit and always terminates. Returns whether all of it fitted. */
bool text_copy(char *buffer, size_t size, const char *text);
/* Reads digits in base 10 or 16 and moves past them. False if there are none or they overflow. */
bool text_take_number(const char **text, unsigned base, uint64_t *value);
/* Whole-string match in which `*` is any run of bytes and `?` any one; `\` quotes the next. Brackets are
 * plain characters, since names such as `[jit]` and `operator[]` hold them. */
bool text_matches_glob(const char *text, const char *glob);

/* Undoes what editors and web pages do to a line: drops a byte order mark, and turns no-break spaces into
 * plain ones. Returns the new length. */
size_t text_clean_line(char *line, size_t length);

enum { TEXT_REPLACEMENT = 0xFFFD };
/* Decodes one UTF-8 character of a non-empty string and moves past it. A byte that starts no valid
 * sequence gives TEXT_REPLACEMENT. */
uint32_t text_take_character(const char **text);
/* Returns the number of bytes stored. */
size_t text_encode_character(uint32_t character, char bytes[4]);
/* Whether a terminal would act on the character instead of showing it: C0, DEL, C1, bidi overrides. */
bool text_is_control(uint32_t character);
/* Copies untrusted text for showing: control characters and broken UTF-8 become `\xNN`. Cuts to fit.
 * Returns the length. */
size_t text_make_printable(char *buffer, size_t size, const char *text);
