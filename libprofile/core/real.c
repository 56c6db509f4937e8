#include "libprofile/core/real.h"

#include <dlfcn.h>
#include <errno.h>

#include "libprofile/core/call.h"
#include "libprofile/signals/masks.h"

#define REAL_NAME(name, ...) #name,
static const char names[REAL_COUNT][28] = {BLOCKING_CALLS(REAL_NAME) REAL_FUNCTIONS(REAL_NAME)};

void *real_addresses[REAL_COUNT];

static long absent(void)
{
    errno = ENOSYS;
    return -1;
}

static void look_up(enum real_function function)
{
    void *address = dlsym(RTLD_NEXT, names[function]);
    /* Where libc comes before us in the search order, the default is not ourselves. */
    Dl_info found, own;
    if (!address && (address = dlsym(RTLD_DEFAULT, names[function])) && dladdr(address, &found) &&
        dladdr(names, &own) && found.dli_fbase == own.dli_fbase)
        address = NULL;
    ATOMIC_STORE(&real_addresses[function], address ? address : (void *)absent);
}

void real_prepare(void)
{
    static bool begun;
    if (ATOMIC_SWAP(&begun, true))
        return;
    int saved_errno = errno;
    struct timespec tick = {0};
    SYS(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    library.tick_ns = (uint64_t)tick.tv_nsec;
    library.pid = (int)SYS(getpid);
    arena_on_exhaustion = call_abandon;
    masks_adopt_inherited();
    for (int function = 0; function < REAL_COUNT; function++)
        if (!real_addresses[function])
            look_up((enum real_function)function);
    dlerror(); /* what we did not find is not for the program to hear of */
    errno = saved_errno;
}

void *real_look_up(enum real_function function)
{
    real_prepare();
    if (!real_addresses[function]) /* dlsym has led back here, through the program's malloc */
        look_up(function);
    return real_addresses[function];
}

bool real_is_present(enum real_function function)
{
    return real_address(function) != (void *)absent;
}
