#include "launcher/outside/leak_checker.h"

#include <elf.h>
#include <string.h>

#include "launcher/outside/binary.h"
#include "launcher/outside/remote.h"
#include "shared/base/text.h"

enum { NAME_FIELD = 2, EXIT_SIGNAL_FIELD = 38 }; /* of /proc/PID/stat */

static bool checks_for_leaks(const struct elf_file *file)
{
    struct elf_strings names = elf_file_symbols(file, SHT_DYNSYM).names;
    return names.size && (memmem(names.bytes, names.size, "__asan_init", strlen("__asan_init")) ||
                          memmem(names.bytes, names.size, "lsan.so", strlen("lsan.so")));
}

bool leak_checker_is_in(int pid)
{
    return binary_file_is(REMOTE_PATH(pid, "exe"), checks_for_leaks);
}

struct search {
    int pid;
    bool found;
};

/* Unlike a forked child, the tracer sends no signal when it ends. */
static void check_child(void *context, int child)
{
    char text[1024];
    const char *at =
        sys_read_file(REMOTE_PATH(child, "stat"), text, sizeof text) > 0 ? strrchr(text, ')') : NULL;
    for (int field = NAME_FIELD; at && field < EXIT_SIGNAL_FIELD; field++)
        at = strchr(at + 1, ' ');
    ((struct search *)context)->found |= at && text_starts_with(at, " 0 ");
}

static void check_thread(void *context, int tid)
{
    remote_list_children(((struct search *)context)->pid, tid, check_child, context);
}

bool leak_checker_is_at_work(int pid)
{
    struct search search = {.pid = pid};
    remote_list_threads(pid, check_thread, &search);
    return search.found;
}
