/* The run folder: the control page, and a recording for each process image that the library is in. */
#pragma once

#include "launcher/run/window.h"
#include "shared/process/control.h"

struct run_folder {
    char path[CONTROL_PATH_SIZE];
    struct control_page *control;
    struct window *window;
    struct found_recording *recordings;
    uint64_t found; /* how many there have been */
    uint64_t counters_seen[COUNTER_SLOTS];
};

/* Makes and locks a private folder, and removes those of dead launchers. Returns 0 or a negative errno. */
int run_folder_create(struct run_folder *folder, struct window *window);
/* Hands new recordings to the window. */
void run_folder_scan(struct run_folder *folder);
/* Folds the recordings of processes that are gone into the window, and deletes them. */
void run_folder_fold_ended(struct run_folder *folder);
void run_folder_remove(struct run_folder *folder);
