/* Prints the library's variables, and the PROF_ variables at three points: as the process got them, in a
 * constructor, and in main's third argument. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "tests/programs/common.h"

static void print_ours(const char *where, char **environment)
{
    for (; *environment; environment++)
        if (strncmp(*environment, "PROF_", 5) == 0)
            printf("%s %s\n", where, *environment);
}
static int variable(const char *name)
{
    const int *value = dlsym(RTLD_DEFAULT, name);
    CHECK(value);
    return *value;
}
__attribute__((constructor)) static void before_main(void)
{
    print_ours("constructor", environ);
    printf("early %d\n", variable("prof_tmrval"));
}
int main(int argc, char **argv, char **environment)
{
    (void)argc;
    (void)argv;
    print_ours("main", environment);
    printf("poked %d %d\n", variable("prof_type"), variable("prof_tmrval"));
    fflush(stdout);
    return system("tr '\\0' '\\n' </proc/$PPID/environ | grep ^PROF_ | sed 's/^/exec /'; grep TracerPid "
                  "/proc/$PPID/status") != 0;
}
