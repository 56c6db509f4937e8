/* many_stacks folded|stacks SAMPLES: writes a large profile to standard output, the same one every time. It
 * has a distinct stack for every ten samples. These are about 30 frames deep and, as in real programs, differ
 * near the leaf. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared/base/hash.h"

enum { SAMPLES_PER_STACK = 10, FUNCTIONS = 5000, FIRST_DEPTH = 30, MOST_KEPT = 39, MOST_CHANGED = 5 };
enum { PIPE_SIZE = 1 << 20 };

struct stack {
    uint16_t depth;
    uint16_t functions[MOST_KEPT + MOST_CHANGED]; /* root first */
};

static struct name {
    char text[32];
} names[FUNCTIONS];

static size_t random_below(size_t limit)
{
    static uint64_t draws;
    return (size_t)(hash_add(0, ++draws) % limit);
}

static void add_frames(struct stack *stack, size_t count)
{
    while (count--)
        stack->functions[stack->depth++] = (uint16_t)random_below(FUNCTIONS);
}

/* Each is an earlier one with other innermost frames. */
static void make_stacks(struct stack *stacks, size_t count)
{
    add_frames(&stacks[0], FIRST_DEPTH);
    for (size_t i = 1; i < count; i++) {
        stacks[i] = stacks[random_below(i)];
        int kept = MIN_OF(stacks[i].depth - 1, MOST_KEPT) - (int)random_below(MOST_CHANGED);
        stacks[i].depth = (uint16_t)MAX_OF(kept, 2);
        add_frames(&stacks[i], 1 + random_below(MOST_CHANGED));
    }
}

static void write_line(const struct stack *stack, bool folded)
{
    char line[COUNT_OF(stack->functions) * sizeof(struct name)], *end = line;
    for (unsigned i = 0; i < stack->depth; i++) {
        end = stpcpy(end, !i ? "" : folded ? ";" : " < ");
        end = stpcpy(end, names[stack->functions[folded ? i : stack->depth - 1 - i]].text);
    }
    end += folded ? sprintf(end, " %d\n", SAMPLES_PER_STACK) : sprintf(end, "\n");
    fwrite(line, 1, (size_t)(end - line), stdout);
}

int main(int argc, char **argv)
{
    size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) / SAMPLES_PER_STACK : 0;
    struct stack *stacks = count ? calloc(count, sizeof *stacks) : NULL;
    if (!stacks)
        return 2;
    for (int i = 0; i < FUNCTIONS; i++)
        snprintf(names[i].text, sizeof names[i].text, "app::part%d::work%d", i % 97, i);
    make_stacks(stacks, count);

    /* With the usual small buffers, much of the reader's time would go to waking up. */
    static char buffer[PIPE_SIZE / 2];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    fcntl(fileno(stdout), F_SETPIPE_SZ, PIPE_SIZE);
    bool folded = strcmp(argv[1], "folded") == 0;
    for (size_t i = 0; i < (folded ? count : count * SAMPLES_PER_STACK); i++)
        write_line(&stacks[folded ? i : random_below(count)], folded);
    free(stacks);
    return fflush(stdout) != 0;
}
