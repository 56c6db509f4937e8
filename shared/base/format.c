#include "shared/base/format.h"

#include <string.h>

struct conversion {
    bool left, zeros, plus;
    int width, precision; /* -1: no precision */
    int longs;
};

enum { NUMBER_SIZE = 48, MAX_DECIMALS = 9 };

/* Numbers are built backwards: each of these writes before `end` and returns the new start. */
static char *put_digits(char *end, uint64_t value, unsigned base, int at_least)
{
    do {
        *--end = "0123456789abcdef"[value % base];
        value /= base;
    } while (--at_least > 0 || value);
    return end;
}

static char *put_sign(char *end, bool negative, const struct conversion *how)
{
    if (negative || how->plus)
        *--end = negative ? '-' : '+';
    return end;
}

static char *put_real(char *end, double value, const struct conversion *how)
{
    int decimals = how->precision < 0 ? 6 : MIN_OF(how->precision, MAX_DECIMALS);
    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = (value < 0 ? -value : value) * (double)scale + 0.5;
    uint64_t units = scaled < 1.8e19 ? (uint64_t)scaled : scaled > 0 ? UINT64_MAX : 0; /* NaN gives 0 */
    if (decimals) {
        end = put_digits(end, units % scale, 10, decimals);
        *--end = '.';
    }
    return put_sign(put_digits(end, units / scale, 10, 1), value < 0 && units, how);
}

static int take_count(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int count = 0;
    while (**format >= '0' && **format <= '9')
        count = count * 10 + *(*format)++ - '0';
    return count;
}

static struct conversion take_conversion(const char **format, va_list *arguments)
{
    struct conversion how = {.precision = -1};
    for (; **format == '-' || **format == '0' || **format == '+'; ++*format)
        *(**format == '-' ? &how.left : **format == '0' ? &how.zeros : &how.plus) = true;
    how.width = take_count(format, arguments);
    if (**format == '.') {
        ++*format;
        how.precision = take_count(format, arguments);
    }
    for (; **format == 'l' || **format == 'z'; ++*format)
        how.longs++;
    return how;
}

static uint64_t take_integer(va_list *arguments, int longs, bool is_signed)
{
    if (longs > 1)
        return va_arg(*arguments, unsigned long long);
    if (longs == 1)
        return is_signed ? (uint64_t)va_arg(*arguments, long) : va_arg(*arguments, unsigned long);
    return is_signed ? (uint64_t)va_arg(*arguments, int) : va_arg(*arguments, unsigned);
}

static char *put_number(char *end, char letter, const struct conversion *how, va_list *arguments)
{
    int digits = how->zeros ? MIN_OF(how->width, NUMBER_SIZE - 2) : 1;
    switch (letter) {
    case 'd': {
        uint64_t value = take_integer(arguments, how->longs, true);
        bool negative = (int64_t)value < 0;
        return put_sign(put_digits(end, negative ? -value : value, 10, digits), negative, how);
    }
    case 'u':
    case 'x':
        return put_digits(end, take_integer(arguments, how->longs, false), letter == 'u' ? 10 : 16, digits);
    case 'p':
        end = put_digits(end, (uintptr_t)va_arg(*arguments, void *), 16, 1);
        *--end = 'x';
        *--end = '0';
        return end;
    case 'f':
        return put_real(end, va_arg(*arguments, double), how);
    default:
        *--end = letter == 'c' ? (char)va_arg(*arguments, int) : letter;
        return end;
    }
}

static void pad(format_sink *sink, void *context, int width, size_t length)
{
    for (; width > 0 && (size_t)width > length; width--)
        sink(context, " ", 1);
}

void format_to(format_sink *sink, void *context, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    for (;;) {
        const char *literal = format;
        while (*format && *format != '%')
            format++;
        sink(context, literal, (size_t)(format - literal));
        if (!*format++)
            break;
        struct conversion how = take_conversion(&format, &rest);
        char number[NUMBER_SIZE], letter = *format++;
        const char *text;
        size_t length;
        if (letter == 's') {
            text = va_arg(rest, const char *);
            length = how.precision < 0 ? strlen(text) : strnlen(text, (size_t)how.precision);
        } else {
            text = put_number(number + sizeof number, letter, &how, &rest);
            length = (size_t)(number + sizeof number - text);
        }
        pad(sink, context, how.left ? 0 : how.width, length);
        sink(context, text, length);
        pad(sink, context, how.left ? how.width : 0, length);
    }
    va_end(rest);
}

struct string_sink {
    char *buffer;
    size_t size, length;
};

static void append(void *context, const char *bytes, size_t size)
{
    struct string_sink *string = context;
    if (string->length < string->size)
        memcpy(string->buffer + string->length, bytes, MIN_OF(size, string->size - string->length));
    string->length += size;
}

size_t format_string_v(char *buffer, size_t size, const char *format, va_list arguments)
{
    struct string_sink string = {.buffer = buffer, .size = size};
    format_to(append, &string, format, arguments);
    if (size)
        buffer[MIN_OF(string.length, size - 1)] = '\0';
    return string.length;
}

size_t format_string(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = format_string_v(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}
