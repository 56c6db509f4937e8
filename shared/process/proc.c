#include "shared/process/proc.h"

#include <string.h>

#include "shared/base/format.h"
#include "shared/base/sys.h"
#include "shared/base/text.h"

enum { TICK_NS = 10000000 /* USER_HZ is 100 on every architecture of ours */, LONGEST_COMMAND = 2000 };
/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { FIELD_STATE = 3, FIELD_PARENT, FIELD_UTIME = 14, FIELD_STIME, FIELD_CUTIME, FIELD_CSTIME };
enum { FIELD_THREADS = 20, FIELD_EXIT_SIGNAL = 38, FIELD_CPU };

static uint64_t to_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

struct proc_times proc_times_of(const struct rusage *usage)
{
    return (struct proc_times){to_ns(usage->ru_utime), to_ns(usage->ru_stime)};
}

bool proc_read_status(int pid, int tid, struct proc_status *status)
{
    char path[64], text[1024];
    format_string(path, sizeof path, tid ? "/proc/%d/task/%d/stat" : "/proc/%d/stat", pid, tid);
    sys_read_file(path, text, sizeof text);
    const char *open = strchr(text, '('), *next = strrchr(text, ')');
    if (!open || !next || next < open || !next[1])
        return false;
    *status = (struct proc_status){.state = next[2]};
    text_copy(status->name, MIN_OF(sizeof status->name, (size_t)(next - open)), open + 1);
    uint64_t fields[FIELD_CPU + 1] = {0};
    for (int field = FIELD_STATE; field <= FIELD_CPU && (next = strchr(next, ' ')); field++) {
        next++;
        text_take_number(&next, 10, &fields[field]);
    }
    status->parent_pid = (int)fields[FIELD_PARENT];
    status->thread_count = (int)fields[FIELD_THREADS];
    status->exit_signal = (int)fields[FIELD_EXIT_SIGNAL];
    status->cpu = (int)fields[FIELD_CPU];
    status->own = (struct proc_times){fields[FIELD_UTIME] * TICK_NS, fields[FIELD_STIME] * TICK_NS};
    status->children = (struct proc_times){fields[FIELD_CUTIME] * TICK_NS, fields[FIELD_CSTIME] * TICK_NS};
    return true;
}

int proc_inner_id(int pid, int tid)
{
    static const char field[] = "\nNSpid:";
    char path[64], text[4096];
    format_string(path, sizeof path, "/proc/%d/task/%d/status", pid, tid);
    const char *ids = sys_read_file(path, text, sizeof text) > 0 ? strstr(text, field) : NULL;
    if (!ids)
        return 0;
    uint64_t innermost = 0;
    for (ids += strlen(field); *ids++ == '\t' && text_take_number(&ids, 10, &innermost);)
        continue;
    return (int)innermost;
}

const char *proc_command_line(struct arena *arena, char *const *words)
{
    char line[LONGEST_COMMAND] = "";
    size_t length = 0;
    for (; words && *words && length < sizeof line; words++) {
        bool plain = **words && !(*words)[strcspn(*words, " \t\n'\"\\$`;&|<>()*?")];
        const char *quote = plain ? "" : strchr(*words, '\'') ? "\"" : "'";
        length += format_string(line + length, sizeof line - length, "%s%s%s%s", length ? " " : "", quote,
                                *words, quote);
    }
    return arena_format(arena, "%s%s", line, length < sizeof line ? "" : "...");
}
