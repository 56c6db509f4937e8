#include "libprofile/core/sanitizers.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include "libprofile/core/real.h"

/* The string functions of signal-safe.txt, with the number of their arguments. The link sends every call of
 * NAME to __wrap_NAME, and gives __real_NAME what NAME would have been. */
/* clang-format off */
#define STRING_FUNCTIONS(X)                                                                                \
    X(bcmp, 3) X(memchr, 3) X(memcmp, 3) X(memcpy, 3) X(memmove, 3) X(memrchr, 3) X(memset, 3) X(stpcpy, 2) \
    X(strchr, 2) X(strchrnul, 2) X(strcmp, 2) X(strcpy, 2) X(strcspn, 2) X(strlen, 1) X(strncmp, 3)        \
    X(strnlen, 2) X(strpbrk, 2) X(strrchr, 2) X(strspn, 2) X(strstr, 2)
/* clang-format on */

#define PARAMETERS_1 long a
#define PARAMETERS_2 long a, long b
#define PARAMETERS_3 long a, long b, long c
#define ARGUMENTS_1 a
#define ARGUMENTS_2 a, b
#define ARGUMENTS_3 a, b, c

#define WRAP(name, count)                                                      \
    long __real_##name(PARAMETERS_##count), __wrap_##name(PARAMETERS_##count); \
    static __typeof__(&__real_##name) chosen_##name = __real_##name;           \
    __attribute__((used)) long __wrap_##name(PARAMETERS_##count)               \
    {                                                                          \
        return chosen_##name(ARGUMENTS_##count);                               \
    }
STRING_FUNCTIONS(WRAP)

static void choose(void **chosen, void *libc, const char *name)
{
    void *address = dlsym(libc, name);
    if (address)
        ATOMIC_STORE(chosen, address);
}

#define CHOOSE(name, count) choose((void **)&chosen_##name, libc, #name);

void sanitizers_bypass(void)
{
    void *libc = sanitizers_any() ? REAL(dlopen)(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!libc)
        return;
    STRING_FUNCTIONS(CHOOSE)
}
