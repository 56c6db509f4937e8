#include "libprofile/process/kin.h"

#include <sys/wait.h>

#include "libprofile/core/call.h"
#include "libprofile/core/library.h"
#include "libprofile/reporting/by_hand.h"
#include "shared/process/proc.h"

static void replace_with_parent(void *pid)
{
    struct proc_status status;
    *(int *)pid = proc_read_status(*(int *)pid, 0, &status) ? status.parent_pid : 0;
}

static void look_up_parent(void *pid)
{
    call_with_descriptors(replace_with_parent, pid);
}

bool kin_includes(int pid)
{
    siginfo_t unused;
    if (pid <= 0 || library.sandboxed)
        return false;
    if (SYS(waitid, P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT, NULL) == 0)
        return true;
    int parent = (int)SYS(getppid);
    if (parent <= 1 || (library.control ? parent == library.control->launcher_pid : by_hand_is_root()))
        return false;
    return pid == parent || (call_briefly(look_up_parent, &pid) && pid == parent);
}
