#include "libprofile/core/real.h"

#include <dlfcn.h>
#include <errno.h>

#include "libprofile/core/call.h"
#include "libprofile/signals/masks.h"
#include "shared/symbols/vdso_clock.h"

#define REAL_NAME(name, ...) #name,
static const char names[REAL_COUNT][28] = {BLOCKING_CALLS(REAL_NAME) REAL_FUNCTIONS(REAL_NAME)};

void *real_addresses[REAL_COUNT];

static long absent(void)
{
    errno = ENOSYS;
    return -1;
}

/* The version that programs get of a function that has older ones with another interface, on some
 * architecture. */
static const char *current_version(enum real_function function)
{
    switch (function) {
    case REAL_pthread_create:
    case REAL_sem_wait:
    case REAL_popen:
    case REAL_dlopen:
        return sizeof(long) == 4 ? "GLIBC_2.1" : NULL;
    case REAL_pthread_cond_wait:
    case REAL_pthread_cond_timedwait:
        return "GLIBC_2.3.2";
    case REAL_timer_create:
    case REAL_posix_fallocate64:
        return "GLIBC_2.3.3";
    case REAL_lio_listio:
    case REAL_lio_listio64:
        return "GLIBC_2.4";
    case REAL_posix_spawn:
    case REAL_posix_spawnp:
        return "GLIBC_2.15";
    case REAL_quick_exit:
        return "GLIBC_2.24";
    default:
        return NULL;
    }
}

static bool are_in_one_module(const void *a, const void *b)
{
    Dl_info first, second;
    return dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase;
}

/* Before glibc 2.36, RTLD_NEXT may find the oldest version. Another interposer's function has no version. */
static void *find_next(enum real_function function)
{
    void *address = dlsym(RTLD_NEXT, names[function]);
    const char *version = current_version(function);
    void *current = address && version ? dlvsym(RTLD_NEXT, names[function], version) : NULL;
    return current && current != address && are_in_one_module(current, address) ? current : address;
}

static void look_up(enum real_function function)
{
    void *address = find_next(function);
    /* Where libc comes before us in the search order, the default is not ourselves. */
    if (!address && (address = dlsym(RTLD_DEFAULT, names[function])) && are_in_one_module(address, names))
        address = NULL;
    ATOMIC_STORE(&real_addresses[function], address ? address : (void *)absent);
}

static void begin(void)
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
    vdso_clock_install();
    masks_adopt_inherited();
    errno = saved_errno;
}

void real_prepare(void)
{
    static bool prepared;
    begin();
    if (ATOMIC_SWAP(&prepared, true))
        return;
    int saved_errno = errno;
    for (int function = 0; function < REAL_COUNT; function++)
        if (!real_addresses[function])
            look_up((enum real_function)function);
    dlerror(); /* what we did not find is not for the program to hear of */
    errno = saved_errno;
}

/* Only this one: the caller may be an allocator that is setting itself up, and a look-up that fails calls
 * malloc. */
void *real_look_up(enum real_function function)
{
    int saved_errno = errno;
    begin();
    look_up(function);
    errno = saved_errno;
    return real_addresses[function];
}

bool real_is_present(enum real_function function)
{
    return real_address(function) != (void *)absent;
}
