#include "launcher/signal/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "launcher/fail.h"
#include "shared/base/format.h"
#include "shared/base/say.h"
#include "shared/base/sys.h"
#include "shared/base/text.h"
#include "shared/process/scratch.h"

struct found_recording {
    char name[48]; /* first: the tree of known names holds pointers to it */
    struct source source;
    int fd;
    const void *bytes;
    size_t size;
    struct found_recording *next;
};

static void *known_names;

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void path_in(const struct run_folder *folder, const char *name, char path[CONTROL_PATH_SIZE])
{
    format_string(path, CONTROL_PATH_SIZE, "%s/%s", folder->path, name);
}

/* The descriptor stays open, for its lock. */
static int make_control(struct run_folder *folder)
{
    char path[CONTROL_PATH_SIZE];
    path_in(folder, CONTROL_FILE_NAME, path);
    int fd = sys_open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return fd;
    /* Twice its size, to try whether a recording's first page would fit too. */
    static const char zeros[2 * sizeof *folder->control];
    int error = flock(fd, LOCK_EX) != 0 ? -errno : sys_write_all(fd, zeros, sizeof zeros);
    if (!error &&
        !(folder->control = sys_map(sizeof *folder->control, PROT_READ | PROT_WRITE, MAP_SHARED, fd)))
        error = -ENODEV;
    if (error)
        close(fd);
    return error;
}

static int make_folder(void *context, const char *private_folder)
{
    struct run_folder *folder = context;
    scratch_sweep(private_folder);
    format_string(folder->path, sizeof folder->path, "%s/run-XXXXXX", private_folder);
    if (!mkdtemp(folder->path))
        return -errno;
    int error = make_control(folder);
    if (error)
        scratch_remove(folder->path);
    return error;
}

int run_folder_create(struct run_folder *folder, struct window *window)
{
    *folder = (struct run_folder){.window = window};
    return scratch_make(&(struct scratch_choice){
        .preferred = getenv("TMPDIR"), .in_memory = true, .make = make_folder, .context = folder});
}

/* A writer locks its file before it sizes it, and its mapping keeps the lock until it ends or execs. */
static bool has_writer(int fd)
{
    return flock(fd, LOCK_SH | LOCK_NB) != 0;
}

static bool open_recording(struct run_folder *folder, struct found_recording *found, const char *path)
{
    struct file_status status = {0};
    found->fd = sys_open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW, 0);
    if (found->fd < 0 || sys_fstat(found->fd, &status) != 0 || !status.size)
        return false;
    found->size = (size_t)status.size;
    found->bytes = sys_map(found->size, PROT_READ, MAP_SHARED, found->fd);
    int pid = (int)strtol(found->name, NULL, 10);
    return found->bytes && !window_add_source(folder->window, &found->source, found->bytes, found->size, pid);
}

static void close_recording(struct found_recording *found)
{
    sys_unmap(found->bytes, found->size);
    sys_close(found->fd);
    free(found);
}

static void consider(void *context, const char *name)
{
    struct run_folder *folder = context;
    if (!text_ends_with(name, ".profrec") || tfind(name, &known_names, compare_names))
        return;
    struct found_recording *found = fail_unless_memory(calloc(1, sizeof *found));
    char path[CONTROL_PATH_SIZE];
    path_in(folder, name, path);
    /* One that cannot be opened is most likely still being made, and is tried again at the next scan. */
    if (!text_copy(found->name, sizeof found->name, name) || !open_recording(folder, found, path)) {
        close_recording(found);
        return;
    }
    say_debug("found the recording %s", name);
    fail_unless_memory(tsearch(found->name, &known_names, compare_names));
    found->next = folder->recordings;
    folder->recordings = found;
    folder->found++;
}

void run_folder_scan(struct run_folder *folder)
{
    sys_list_folder(folder->path, consider, folder);
    for (size_t i = 0; i < COUNTER_SLOTS; i++) {
        uint64_t value = ATOMIC_LOAD(&folder->control->counters[i]);
        folder->window->raw.facts.counters[i] += value - folder->counters_seen[i];
        folder->counters_seen[i] = value;
    }
}

void run_folder_fold_ended(struct run_folder *folder)
{
    for (struct found_recording **link = &folder->recordings, *found; (found = *link);) {
        if (has_writer(found->fd)) {
            link = &found->next;
            continue;
        }
        char path[CONTROL_PATH_SIZE];
        path_in(folder, found->name, path);
        window_retire_source(folder->window, &found->source);
        unlink(path);
        tdelete(found->name, &known_names, compare_names);
        *link = found->next;
        close_recording(found);
    }
}

void run_folder_remove(struct run_folder *folder)
{
    if (folder->control)
        scratch_remove(folder->path);
}
