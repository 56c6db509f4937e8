/* A program that confines itself with seccomp may be killed for a system call that we make. */
#pragma once

#include "shared/base/macros.h"

struct sock_fprog;

/* Call it before the filter is installed. If that would punish any call of ours, the profile ends here. */
void sandbox_before_filter(const struct sock_fprog *filter, bool strict);
