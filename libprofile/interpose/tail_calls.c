/* Calls that must not return through us. dlopen looks at its return address to find the caller's $ORIGIN and
 * RUNPATH, and a vfork child would tear down our frame under its parent. The Makefile sees to it that this
 * file is optimised, so that each of these ends in a jump. */
#include <dlfcn.h>
#include <unistd.h>

#include "libprofile/core/real.h"
#include "libprofile/process/holding.h"

EXPORT void *dlopen(const char *path, int flags)
{
    holding_before_dlopen(path);
    return REAL(dlopen)(path, flags);
}

EXPORT pid_t interpose_vfork(void) __asm__("vfork");

pid_t interpose_vfork(void)
{
    pid_t (*real)(void) = (pid_t(*)(void))real_address(REAL_vfork);
    library_may_be_child = true;
    return real();
}
