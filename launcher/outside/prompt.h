/* A sampler from outside must wake on time on a busy machine. */
#pragma once

/* Asks for exact timers and short turns on the CPU, which needs no privilege and takes no larger share of it.
 * Call it after the command is forked, which would inherit both. */
void prompt_wake_ups(void);
