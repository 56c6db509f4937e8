/* A library is unloaded and another takes its address. Samples must keep the
 * name, and be unwound with the frame size, of the one loaded at the time.
 *
 * library: libfirst.so -DWORK=first_work -DPAD=200
 * library: libother.so -DWORK=other_work -DPAD=1000
 * stdout: done
 * check: share main;run_plugin;first_work 67 8
 * check: share main;run_plugin;other_work 33 8
 */
#include <dlfcn.h>

#include "tests/programs/common.h"

#ifdef WORK
FRAME void WORK(double ms)
{
    char pad[PAD];
    __asm__ volatile("" : : "r"(pad) : "memory");
    burn(ms);
}
#else
FRAME void run_plugin(const char *path, const char *name, double ms)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    ((void (*)(double))dlsym(library, name))(ms);
    CHECK(dlclose(library) == 0);
    CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD)); /* it is really gone */
}

int main(void)
{
    run_plugin("./libfirst.so", "first_work", 400);
    run_plugin("./libother.so", "other_work", 200);
    puts("done");
    return 0;
}
#endif
