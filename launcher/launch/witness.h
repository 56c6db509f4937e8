/* A signal does not tell whether it was sent to prof alone or to its whole process group, in which case the
 * command has it already, and a second SIGTERM means "quit now" to many servers. So an idle child in the same
 * group bears witness. */
#pragma once

#include "shared/base/macros.h"

/* `words` is part of prof's own argv: the witness blanks that, so that nobody signals it by prof's name. */
void witness_start(char **words);
/* It is prof's child, but no part of the command. 0 if there is none. */
int witness_pid(void);
/* Whether it has got this signal too, since it was last asked. False if there is no witness. */
bool witness_has_seen(int signal);
/* Tell it of every child that has been reaped, whose pid may now be reused. */
void witness_note_end(int pid);
void witness_dismiss(void);
