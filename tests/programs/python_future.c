/* Exports what a Python 3.99 would, and is busy for a while. */
#include <time.h>

const unsigned long Py_Version = 0x036300F0;
char _PyRuntime[4096];

void PyEval_EvalFrameEx(void)
{
}

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void)
{
    while (clock() < CLOCKS_PER_SEC / 4)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

int main(void)
{
    _PyEval_EvalFrameDefault();
    return 0;
}
