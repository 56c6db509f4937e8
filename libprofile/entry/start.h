/* Starting to sample. None of this is for signal handlers. */
#pragma once

#include "shared/base/macros.h"

/* Each takes the settings from its own source, and starts. They keep errno. */
void start_from_pokes(void);
void start_from_environment(void);
/* For a child that a constructor of the traced process made, before there were variables to inherit. */
void start_from_control_page(void);

/* The environment as it would be without prof's launcher: for --no-children, and where nothing starts. */
void start_restore_environment(void);

/* Finds library.path and library.executable, and the modules that are loaded. */
void loaded_list(void);
/* Puts those modules in the recording. Returns whether one is a library that could be deleted at any time. */
bool loaded_record(void);
