/* Signal masks, as the program sees them. The spare signal stays unblocked whatever the program asks.
 *
 * Programs block either all real-time signals or none, so the spare one is shown as blocked when its
 * neighbour is. That follows a mask through every handler, siglongjmp and new thread with no help from us. A
 * flag for each thread covers a program that does treat the two differently. */
#pragma once

#include "libprofile/core/lock.h"

extern __thread bool masks_differ;

bool masks_spare_seems_blocked(signal_mask real);
/* Takes in the mask that a thread starts with, and returns the real one to give it. */
signal_mask masks_adopt(signal_mask real, bool creator_differs);
/* The same for the mask that the process has inherited. */
void masks_adopt_inherited(void);
/* Makes the mask what the program thinks it is, for a new program to inherit, and blocks `also`.
 * Returns the mask to restore. */
signal_mask masks_make_real(signal_mask also);
