/* prof --check: what this host allows, which samplers that leaves, and what would enable the rest. */
#pragma once

#include "shared/settings/settings.h"

/* Prints to stdout. Returns prof's exit status: 0 if some sampler can run. */
int check_host(const struct settings *settings);
