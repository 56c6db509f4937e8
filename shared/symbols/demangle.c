#include "shared/symbols/demangle.h"

#include <string.h>

#include "shared/base/text.h"
#include "shared/symbols/libiberty.h"

/* Back references let a short symbol stand for a name of any length, which we do not wait for. */
enum { LONGEST_AWAITED = 1 << 20 };

struct demangled {
    char text[DEMANGLE_LONGEST_NAME + sizeof "..."];
    size_t length;    /* of all that came, kept or not */
    void *give_up[5]; /* for __builtin_longjmp: in the library, libc's is interposed */
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_word_character(char character)
{
    return is_digit(character) || character == '_' || ((character | 32) >= 'a' && (character | 32) <= 'z');
}

static bool starts_copy_suffix(const char *text)
{
    static const char *const words[] = {".cold",        ".part",       ".isra",   ".constprop",
                                        ".llvm",        ".lto_priv",   ".__uniq", ".__part",
                                        ".specialized", ".localalias", ".clone",  ".abi0"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with(text, words[i]) && !is_word_character(text[strlen(words[i])]))
            return true;
    return false;
}

static void cut_suffixes(char *symbol)
{
    char *version = strchr(symbol + 1, '@');
    if (version)
        *version = '\0';
    /* A legacy Rust symbol spells `::` as `..`, and its suffixes come after its hash. */
    for (char *dot = strchr(symbol + 1, '.'); dot; dot = strchr(dot + 1, '.'))
        if (dot[-1] != '.' && starts_copy_suffix(dot)) {
            *dot = '\0';
            break;
        }
    /* `name.12`: a nested function, or a local one that link-time optimisation has renamed. */
    char *dot = strchr(symbol + 1, '.');
    const char *rest = dot ? dot + 1 : "";
    uint64_t number;
    if (dot && text_take_number(&rest, 10, &number) && !*rest)
        *dot = '\0';
}

static void collect(const char *piece, size_t size, void *context)
{
    struct demangled *name = context;
    if (size && name->length < DEMANGLE_LONGEST_NAME)
        memcpy(name->text + name->length, piece, MIN_OF(size, DEMANGLE_LONGEST_NAME - name->length));
    name->length += size;
    if (name->length > LONGEST_AWAITED)
        __builtin_longjmp(name->give_up, 1);
}

static bool run(__typeof__(libiberty_demangle_cpp) *demangler, const char *symbol, struct demangled *name)
{
    name->length = 0;
    if (__builtin_setjmp(name->give_up))
        return false;
    if (!demangler(symbol, collect, name) || !name->length)
        return false;
    if (name->length > DEMANGLE_LONGEST_NAME)
        memcpy(name->text + DEMANGLE_LONGEST_NAME, "...", sizeof "...");
    else
        name->text[name->length] = '\0';
    return true;
}

/* The C++ printer takes 16 bytes of stack for each pair of a template and a reference to a template's
 * parameter, and can count each of the two twice. */
static bool fits_stack(const char *symbol)
{
    size_t templates = 0, references = 0;
    for (const char *at = symbol; *at; at++) {
        templates += *at == 'I';
        references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
    }
    return templates * references * 64 <= 192 * 1024;
}

/* The Rust demangler counts through the lifetimes that a type binds, however many a corrupt symbol claims. */
static bool binds_few_lifetimes(const char *symbol)
{
    for (const char *at = strchr(symbol, 'G'); at; at = strchr(at + 1, 'G'))
        if ((at[-1] == 'F' || at[-1] == 'D') && strcspn(at + 1, "_") > 2 && strchr(at, '_'))
            return false;
    return true;
}

/* The length of the text at `at` whose brackets are no brackets, or 0. */
static size_t literal_length(const char *start, const char *at)
{
    if (*at == '(' && text_starts_with(at, "(anonymous namespace)"))
        return strlen("(anonymous namespace)");
    if (*at != 'o' || !text_starts_with(at, "operator") || (at > start && is_word_character(at[-1])))
        return 0;
    size_t length = strlen("operator");
    if (text_starts_with(at + length, "()"))
        return length + 2;
    while (at[length] && strchr("<>=-", at[length]))
        length++;
    return length;
}

static const char *past_arguments(const char *at)
{
    unsigned depth = 0;
    do {
        depth += *at == '(';
        depth -= *at == ')';
    } while (*++at && depth);
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (text_starts_with(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

/* libiberty leaves out only the outermost function's arguments: not those of a thunk's target, nor those of
 * the function around a lambda. */
static void drop_arguments_and_tags(char *name)
{
    char *to = name;
    unsigned depth = 0;
    for (const char *at = name; *at;) {
        size_t literal = literal_length(name, at);
        if (literal) {
            memmove(to, at, literal);
            to += literal;
            at += literal;
        } else if (*at == '[' && text_starts_with(at, "[abi:") && strchr(at, ']')) {
            at = strchr(at, ']') + 1;
        } else if (*at == '(' && !depth && at > name && at[-1] != ' ') {
            at = past_arguments(at);
        } else {
            depth += *at == '<' || *at == '{' || *at == '(';
            depth -= depth && (*at == '>' || *at == '}' || *at == ')');
            *to++ = *at++;
        }
    }
    *to = '\0';
}

const char *demangle_symbol(struct arena *arena, const char *symbol)
{
    char *bare = arena_copy_bytes(arena, symbol, strnlen(symbol, DEMANGLE_LONGEST_NAME));
    if (!*bare)
        return bare;
    cut_suffixes(bare);
    if (bare[0] != '_' || strlen(bare) > DEMANGLE_LONGEST_SYMBOL)
        return bare;
    struct demangled name;
    /* Rust first: its legacy symbols are valid C++ ones too. */
    if ((bare[1] != 'R' || binds_few_lifetimes(bare)) && run(libiberty_demangle_rust, bare, &name))
        return arena_copy_string(arena, name.text);
    if (bare[1] != 'Z' || !fits_stack(bare) || !run(libiberty_demangle_cpp, bare, &name))
        return bare;
    drop_arguments_and_tags(name.text);
    return *name.text ? arena_copy_string(arena, name.text) : bare;
}
