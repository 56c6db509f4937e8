/* The comparison of a profile with an older one. Functions are matched by name. */
#pragma once

#include "shared/profile/summary.h"

struct diff_function {
    const char *name;
    bool unnamed; /* `module+0xSTART`, which need not be the same code in two builds */
    uint64_t old_self_ns, new_self_ns;
};

struct diff {
    uint64_t old_ns, new_ns;
    uint64_t old_sample_ns, new_sample_ns;  /* summary_sample_ns of each */
    VECTOR(struct diff_function) functions; /* of either profile, the largest change of self time first */
};

void diff_build(struct diff *diff, struct arena *arena, const struct profile *old, const struct profile *new);

/* Whether two times of one thing (a function, a stack, the whole) differ by more than sampling explains:
 * three standard errors, with the numbers of samples taken as Poisson. It needs only the `sample_ns` fields.
 */
bool diff_is_significant(const struct diff *diff, uint64_t old_ns, uint64_t new_ns);

/* Looks for a significant growth, of the whole or of one named function's self time, by more than `percent`
 * of the old total. Returns NULL, or a sentence on the worst. */
const char *diff_find_regression(const struct diff *diff, struct arena *arena, double percent);
