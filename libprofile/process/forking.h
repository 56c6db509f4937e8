/* A forked child starts afresh: its own recording, timers and reports, and none of its parent's samples. */
#pragma once

#include "shared/base/macros.h"

/* Set around daemon(), whose parent leaves by an inner call. */
extern __thread bool forking_parent_exits;

/* pthread_atfork's three; also called around the forks that run no such handlers. They keep errno. */
void forking_before(void);
void forking_in_parent(void);
void forking_in_child(void);
