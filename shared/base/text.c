#include "shared/base/text.h"

#include <string.h>

#include "shared/base/format.h"

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_copy(char *buffer, size_t size, const char *text)
{
    size_t length = strnlen(text, size - 1);
    memcpy(buffer, text, length);
    buffer[length] = '\0';
    return text[length] == '\0';
}

static unsigned digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return (unsigned)(digit - '0');
    digit |= 0x20;
    return digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a' + 10) : 16;
}

bool text_take_number(const char **text, unsigned base, uint64_t *value)
{
    const char *start = *text;
    *value = 0;
    for (unsigned digit; (digit = digit_value(**text)) < base; ++*text)
        if (__builtin_mul_overflow(*value, base, value) || __builtin_add_overflow(*value, digit, value))
            return false;
    return *text != start;
}

bool text_matches_glob(const char *text, const char *glob)
{
    const char *after_star = NULL, *star_text = NULL;
    while (*text) {
        bool quoted = glob[0] == '\\' && glob[1];
        if (*glob == '*') {
            after_star = ++glob;
            star_text = text;
        } else if (*glob == '?' || glob[quoted] == *text) {
            glob += 1 + quoted;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++star_text;
        } else {
            return false;
        }
    }
    while (*glob == '*')
        glob++;
    return !*glob;
}

size_t text_clean_line(char *line, size_t length)
{
    static const char mark[] = "\xEF\xBB\xBF", no_break[] = "\xC2\xA0";
    const char *at = line + (text_starts_with(line, mark) ? strlen(mark) : 0);
    if (at == line && !memchr(line, no_break[0], length))
        return length;
    for (length = 0; *at; length++) {
        bool is_space = text_starts_with(at, no_break);
        line[length] = is_space ? ' ' : *at;
        at += is_space ? strlen(no_break) : 1;
    }
    line[length] = '\0';
    return length;
}

uint32_t text_take_character(const char **text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return TEXT_REPLACEMENT;
    unsigned length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t character = bytes[0] & (0x7Fu >> length);
    for (unsigned i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return TEXT_REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3Fu);
    }
    if (character < smallest[length] || character > 0x10FFFF || (character >= 0xD800 && character < 0xE000))
        return TEXT_REPLACEMENT;
    *text += length - 1;
    return character;
}

size_t text_encode_character(uint32_t character, char bytes[4])
{
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3F));
    bytes[0] = (char)(length == 1 ? character : (0xFF00u >> length) | character);
    return length;
}

bool text_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

size_t text_make_printable(char *buffer, size_t size, const char *text)
{
    size_t length = 0;
    while (*text) {
        const char *start = text;
        uint32_t character = text_take_character(&text);
        size_t bytes = (size_t)(text - start);
        bool escape = text_is_control(character) || (character == TEXT_REPLACEMENT && bytes == 1);
        if (length + bytes * (escape ? 4 : 1) >= size)
            break;
        for (; start < text; start++) {
            if (escape)
                length += format_string(buffer + length, 5, "\\x%02x", (unsigned char)*start);
            else
                buffer[length++] = *start;
        }
    }
    buffer[length] = '\0';
    return length;
}
