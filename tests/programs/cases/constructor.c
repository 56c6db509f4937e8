/* Most of the work is done in a constructor, before main starts.
 *
 * stdout: constructed
 * stdout: done
 * check: share set_up;build_tables 60 8
 * check: share main;use_tables 40 8
 */
#include "tests/programs/common.h"

FRAME void build_tables(void)
{
    burn(300);
}
FRAME void use_tables(void)
{
    burn(200);
}

__attribute__((constructor)) FRAME void set_up(void)
{
    build_tables();
    puts("constructed");
}

int main(void)
{
    use_tables();
    puts("done");
    return 0;
}
