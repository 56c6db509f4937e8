/* One program for the naming tests to build in many ways: main calls the local function `outer`, into which
 * `middle` and `inner` are inlined. The tests find lines by the comments that end them. */
#include <string.h>

#include "common.h"

static volatile unsigned sink;

INLINE void inner(unsigned turns)
{
    /* clang-format off */
    for (unsigned i = 0; i < turns; i++) sink += i; /* hot line */
    /* clang-format on */
}

INLINE void middle(unsigned turns)
{
    inner(turns); /* calls inner */
    sink = 0;
}

static FRAME void outer(unsigned turns)
{
    middle(turns); /* calls middle */
    sink = 1;
}

int main(int count, char **arguments)
{
    double end = cpu_ms() + (count > 1 ? strtod(arguments[1], NULL) : 100);
    while (cpu_ms() < end)
        outer(200000 + (unsigned)strlen(arguments[0])); /* calls outer */
    return 0;
}
