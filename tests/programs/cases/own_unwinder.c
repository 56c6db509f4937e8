/* The program unwinds its own stack all the time, with libunwind and with glibc's backtrace.
 *
 * cflags: -lunwind
 * needs: x86_64
 * interval: 200
 * stdout: done
 * check: chain main;unwind_self 90
 */
#include <execinfo.h>
#include <libunwind.h>

#include "tests/programs/common.h"

FRAME void unwind_self(void)
{
    void *by_libunwind[16], *by_glibc[16];
    int depth = unw_backtrace(by_libunwind, 16);
    for (double end = cpu_ms() + 200; cpu_ms() < end;)
        CHECK(depth > 2 && unw_backtrace(by_libunwind, 16) == depth && backtrace(by_glibc, 16) == depth);
}
int main(void)
{
    unwind_self();
    puts("done");
    return 0;
}
