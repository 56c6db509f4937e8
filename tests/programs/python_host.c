/* A program that embeds Python: linked to libpython, or with -DLOAD_LATE loading the one that its argument
 * names. */
#include <dlfcn.h>
#include <stdio.h>

#ifndef LOAD_LATE
void Py_Initialize(void);
int PyRun_SimpleString(const char *source);
/* Using it here gives this program its own copy of the type, and leaves the library's unused. */
extern char PyCode_Type[];
#endif

static const char script[] = "import time\n"
                             "def embedded():\n"
                             "    end = time.thread_time() + 0.3\n"
                             "    while time.thread_time() < end:\n"
                             "        for _ in range(2000): pass\n"
                             "embedded()\n";

__attribute__((noinline)) static int run_script(int (*run)(const char *))
{
    int status = run(script);
    fflush(stdout);
    return status;
}

int main(int argc, char **argv)
{
#ifdef LOAD_LATE
    for (volatile long i = 0; i < 20000000; i++) {
    }
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!library)
        return 2;
    ((void (*)(void))dlsym(library, "Py_Initialize"))();
    return run_script((int (*)(const char *))dlsym(library, "PyRun_SimpleString")) != 0;
#else
    Py_Initialize();
    printf("%d %s %p\n", argc, argv[0], (void *)PyCode_Type);
    return run_script(PyRun_SimpleString) != 0;
#endif
}
