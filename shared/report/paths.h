/* The names of report files. Results live in the arena. */
#pragma once

#include "shared/base/arena.h"
#include "shared/settings/settings.h"

/* FORMAT_BY_EXTENSION if the extension names no format. */
enum report_format path_format(const char *path);
/* A pattern that no longer depends on the working directory. */
const char *path_make_absolute(struct arena *arena, const char *pattern);
/* Fills in %p, %h, %t and %%. `used_pid` tells whether there was a %p. */
const char *path_expand(struct arena *arena, const char *pattern, int pid, bool *used_pid);
/* NAME.EXT becomes NAME.TAG.EXT, where `.pb.gz` and its like count as one extension. */
const char *path_with_tag(struct arena *arena, const char *path, const char *tag);
/* With a slash at its end. */
const char *path_folder(struct arena *arena, const char *path);
/* Where the symbolic links in the last part lead, whether or not a file is there. */
const char *path_follow_links(struct arena *arena, const char *path);
