/* usage: fill_in <TEMPLATE >FILE
 * Copies a template of the man page or of a completion script, and writes from the option table in place of a
 * line such as @MAN_OPTIONS@. It runs on the machine that builds. */
#include <stdio.h>
#include <string.h>

#include "shared/settings/options.c" /* NOLINT(bugprone-suspicious-include): the product's is another CPU's */

/* Writes the text with a backslash before each special character, and `bar` for each `|`. */
static void put_escaped(const char *text, const char *special, const char *bar)
{
    for (text += *text == '|'; *text; text++) {
        if (strchr(special, *text))
            putchar('\\');
        if (*text == '|')
            fputs(bar, stdout);
        else
            putchar(*text);
    }
}

static void put_roff(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_escaped(text, "-", ", ");
    fputs(after, stdout);
}

static void man_option(const struct option_spec *option)
{
    if (option->section)
        printf(".SS %s\n", option->section);
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    put_roff("\\fB\\-\\-", option->name, "\\fR");
    if (option->argument)
        printf(" \\fI%s\\fR", option->argument);
    put_roff("\n\\&", option->help, "");
    if (option->words)
        put_roff(": ", option->words, "");
    putchar('\n');
}

static void man_variable(const struct option_spec *option)
{
    if (!option->variable)
        return;
    printf(".TP\n.B %s\n", option->variable);
    put_roff("as \\fB\\-\\-", option->name, option->type == OPTION_SET ? "\\fR, if it is 1\n" : "\\fR\n");
}

/* What a shell can offer for the argument: words, signals, pids, folders, files or nothing. */
static const char *kind_of(const struct option_spec *option)
{
    static const struct {
        const char *argument, *kind;
    } kinds[] = {{"SIGNAL", "signals"}, {"PID", "pids"},   {"DIR", "folders"},
                 {"PATH", "files"},     {"FILE", "files"}, {"OLD", "files"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(option->argument, kinds[i].argument) == 0)
            return kinds[i].kind;
    return option->words ? "words" : "nothing";
}

static void bash_name(const struct option_spec *option)
{
    printf("        --%s\n", option->name);
}

static void bash_argument(const struct option_spec *option)
{
    if (!option->argument)
        return;
    printf("    --%s", option->name);
    if (option->letter)
        printf(" | -%c", option->letter);
    printf(") kind=%s choices='", kind_of(option));
    put_escaped(option->words ? option->words : "", "", " ");
    puts("' ;;");
}

static void zsh_option(const struct option_spec *option)
{
    const char *repeats = option->type == OPTION_LIST ? "'*'" : "";
    bool takes = option->argument;
    if (option->letter)
        printf("    %s{-%c%s,--%s%s}\"[", repeats, option->letter, takes ? "+" : "", option->name,
               takes ? "=" : "");
    else
        printf("    %s--%s%s\"[", repeats, option->name, takes ? "=" : "");
    put_escaped(option->help, "[]\"$`", "|");
    putchar(']');
    if (option->words) {
        printf(":%s:(", option->argument);
        put_escaped(option->words, "", " ");
        putchar(')');
    } else if (takes) {
        printf(":%s:$%s", option->argument, kind_of(option));
    }
    puts("\"");
}

static bool expand(const char *line)
{
    static const struct {
        const char *line;
        void (*write)(const struct option_spec *option);
    } marks[] = {{"@MAN_OPTIONS@\n", man_option},
                 {"@MAN_VARIABLES@\n", man_variable},
                 {"@BASH_NAMES@\n", bash_name},
                 {"@BASH_ARGUMENTS@\n", bash_argument},
                 {"@ZSH_OPTIONS@\n", zsh_option}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcmp(line, marks[i].line) != 0)
            continue;
        for (const struct option_spec *option = settings_options; option->name; option++)
            marks[i].write(option);
        return true;
    }
    return false;
}

int main(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin);)
        if (!expand(line))
            fputs(line, stdout);
    return fflush(stdout) != 0;
}
