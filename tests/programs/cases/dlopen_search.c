/* dlopen still searches by its caller's RUNPATH and $ORIGIN.
 *
 * cflags: -Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins -ldl
 * library: plugins/libfound.so -DLIBRARY
 * stdout: done
 * check: chain main;plugin_work 85
 */
#include <dlfcn.h>

#include "tests/programs/common.h"

#ifdef LIBRARY
FRAME void plugin_work(void)
{
    burn(150);
}
#else
int main(void)
{
    void *library = dlopen("libfound.so", RTLD_NOW);
    CHECK(library && dlopen("$ORIGIN/plugins/libfound.so", RTLD_NOW) == library);
    ((void (*)(void))dlsym(library, "plugin_work"))();
    puts("done");
    return 0;
}
#endif
