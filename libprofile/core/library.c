#include "libprofile/core/library.h"

struct library library;
__thread bool library_may_be_child;

void library_count(enum counter counter)
{
    if (library.recording.header)
        recording_count(&library.recording, counter, 1);
    else if (library.control)
        ATOMIC_ADD(&library.control->counters[counter], 1);
}
