/* What a command writes to the terminal while --top has it. That is kept in memory and shown afterwards. */
#pragma once

/* The descriptor for the command to write to instead. */
int backlog_open(void);
/* Lets go of all but the last few megabytes. */
void backlog_trim(void);
/* Writes what is new to the terminal. */
void backlog_show(void);
