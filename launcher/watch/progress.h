/* How the sampling goes, in one line. */
#pragma once

#include "launcher/run/session.h"
#include "shared/profile/summary.h"

/* Plain ASCII, cut to that width. */
const char *progress_describe(struct arena *arena, const struct session *session,
                              const struct profile *profile, const struct summary *summary, unsigned width);
