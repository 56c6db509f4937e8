#include "shared/report/json_list.h"

#include "shared/report/escape.h"

struct json_list json_list_open(struct out *out, const char *before)
{
    out_string(out, before);
    out_char(out, '[');
    return (struct json_list){.out = out};
}

struct out *json_list_item(struct json_list *list)
{
    if (list->started)
        out_char(list->out, ',');
    list->started = true;
    return list->out;
}

void json_list_number(struct json_list *list, uint64_t number)
{
    char digits[sizeof ",18446744073709551615"], *end = digits + sizeof digits, *start = end;
    do {
        *--start = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    if (list->started)
        *--start = ',';
    list->started = true;
    out_bytes(list->out, start, (size_t)(end - start));
}

void json_list_string(struct json_list *list, const char *text)
{
    escape_json(json_list_item(list), text);
}

void json_list_close(struct json_list *list)
{
    out_char(list->out, ']');
}
