/* Links the library, and measures two stretches of its work out of six. */
#include <errno.h>
#include <libprofile/libprofile.h>

#include "tests/programs/common.h"

FRAME void before(void)
{
    burn(60);
}
FRAME void warm_up(void)
{
    burn(60);
}
FRAME void first_region(void)
{
    burn(100);
}
FRAME void paused(void)
{
    burn(60);
}
FRAME void second_region(void)
{
    burn(100);
}
FRAME void after(void)
{
    burn(60);
}
int main(void)
{
    errno = EDOM;
    profileShow();
    profileStop();
    before();
    profileStart();
    warm_up();
    profileClear();
    first_region();
    profileStop();
    paused();
    profileShow();
    profileStart();
    second_region();
    profileDone();
    after();
    return errno != EDOM;
}
