/* Starting to sample. None of this is for signal handlers. */
#pragma once

/* Each takes the settings from its own source, and starts. They keep errno. */
void start_from_pokes(void);
void start_from_environment(void);
/* For a child that a constructor of the traced process made, before there were variables to inherit. */
void start_from_control_page(void);
