/* abort goes on after the program's handler has returned.
 *
 * signal: SIGABRT
 * check: chain main;work 90
 */
#include <signal.h>

#include "tests/programs/common.h"

FRAME void work(void)
{
    burn(150);
}
static void on_abort(int number)
{
    (void)number;
}
int main(void)
{
    signal(SIGABRT, on_abort);
    work();
    abort();
}
