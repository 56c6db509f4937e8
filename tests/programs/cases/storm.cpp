/* Three threads keep the allocator, the loader and the C++ unwinder busy at
 * once, so samples land while they hold their locks. Names must be demangled.
 *
 * library: libstorm.so -DLIBRARY
 * interval: 500
 * stdout: done
 * check: share storm::repeat;storm::allocate 33 12
 * check: share storm::repeat;storm::load 33 12
 * check: share storm::repeat;storm::catch_one 33 12
 */
#include <dlfcn.h>
#include <stdexcept>
#include <thread>

#include "tests/programs/common.h"

#ifdef LIBRARY
extern "C" int answer()
{
    return 42;
}
#else
namespace storm
{
FRAME void allocate()
{
    void *volatile blocks[256];
    for (int i = 0; i < 256; i++)
        CHECK(blocks[i] = malloc(16 + i * 37 % 4000));
    for (int i = 0; i < 256; i++)
        free(blocks[i * 7 % 256]);
}

FRAME void load()
{
    void *library = dlopen("./libstorm.so", RTLD_NOW);
    CHECK(library && ((int (*)())dlsym(library, "answer"))() == 42);
    CHECK(dlclose(library) == 0);
}

FRAME void throw_one()
{
    throw std::runtime_error("expected");
}
FRAME void catch_one()
{
    try {
        throw_one();
    } catch (const std::runtime_error &) {
    }
}

FRAME void repeat(void (*step)())
{
    for (double end = cpu_ms() + 260; cpu_ms() < end;)
        for (int i = 0; i < 100; i++)
            step();
}
} // namespace storm

int main()
{
    using namespace storm;
    std::thread threads[] = {std::thread(repeat, allocate), std::thread(repeat, load),
                             std::thread(repeat, catch_one)};
    for (auto &thread : threads)
        thread.join();
    puts("done");
}
#endif
