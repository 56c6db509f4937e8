#include "launcher/saved/saved.h"

#include "launcher/fail.h"

void saved_load_baseline(struct outputs *outputs, struct names *names)
{
    (void)names;
    if (outputs->settings->diff)
        fail("--diff is not built yet");
}

int saved_report(struct outputs *outputs, struct names *names)
{
    (void)outputs;
    (void)names;
    fail("-i is not built yet");
}

int saved_judge(const struct outputs *outputs, const struct profile *named)
{
    (void)outputs;
    (void)named;
    return 0;
}
