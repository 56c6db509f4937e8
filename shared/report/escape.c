#include "shared/report/escape.h"

#include <string.h>

#include "shared/base/text.h"

struct character {
    const char *bytes;
    size_t size;
    uint32_t value;
    bool broken;
};

static struct character take_character(const char **text)
{
    struct character taken = {.bytes = *text};
    taken.value = text_take_character(text);
    taken.size = (size_t)(*text - taken.bytes);
    taken.broken = taken.value == TEXT_REPLACEMENT && taken.size == 1;
    return taken;
}

static void spell(struct out *out, const char *backslash, struct character character)
{
    for (size_t i = 0; i < character.size; i++)
        out_format(out, "%sx%02x", backslash, (unsigned char)character.bytes[i]);
}

static void write_json(struct out *out, const char *text, bool verbatim)
{
    out_char(out, '"');
    while (*text) {
        struct character next = take_character(&text);
        bool control = text_is_control(next.value);
        if (next.broken || (control && !verbatim))
            spell(out, "\\\\", next);
        else if (next.value == '\n')
            out_string(out, "\\n");
        else if (control || next.value == '<')
            out_format(out, "\\u%04x", next.value);
        else if (next.value == '"' || next.value == '\\')
            out_format(out, "\\%c", *next.bytes);
        else
            out_bytes(out, next.bytes, next.size);
    }
    out_char(out, '"');
}

void escape_json(struct out *out, const char *text)
{
    write_json(out, text, false);
}

void escape_json_verbatim(struct out *out, const char *text)
{
    write_json(out, text, true);
}

void escape_xml(struct out *out, const char *text)
{
    while (*text) {
        struct character next = take_character(&text);
        bool outside_xml = next.value == 0xFFFE || next.value == 0xFFFF;
        if (next.broken || outside_xml || text_is_control(next.value))
            spell(out, "\\", next);
        else if (next.size == 1 && strchr("<>&\"'", *next.bytes))
            out_format(out, "&#%u;", next.value);
        else
            out_bytes(out, next.bytes, next.size);
    }
}
