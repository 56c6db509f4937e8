/* Most of the work is done after main, in a static destructor.
 *
 * stdout: done
 * check: share tear_down 67 9
 */
#include "tests/programs/common.h"

FRAME void tear_down()
{
    burn(200);
}
static struct Global {
    ~Global()
    {
        tear_down();
    }
} global;
int main()
{
    burn(100);
    puts("done");
}
