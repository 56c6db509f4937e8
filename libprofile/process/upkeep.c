#include "libprofile/process/upkeep.h"

#include "libprofile/process/holding.h"
#include "libprofile/process/launcher.h"
#include "libprofile/process/windows.h"
#include "libprofile/sampling/modules.h"
#include "libprofile/threads/thread.h"

#define UPKEEP_INTERVAL_NS (50 * NS_PER_MS)

void upkeep_if_due(uint64_t now_ns)
{
    static aligned_u64 next_ns;
    uint64_t due_ns = ATOMIC_LOAD(&next_ns);
    if (UNLIKELY(ATOMIC_LOAD(&modules_changed)) && library.sampling)
        holding_catch_up(false);
    if (LIKELY(now_ns < due_ns) || !ATOMIC_REPLACE(&next_ns, &due_ns, now_ns + UPKEEP_INTERVAL_NS) ||
        !library.sampling)
        return;
    if (!launcher_wants_more())
        windows_stop_sampling();
    else
        threads_discover();
}
