/* Begins and ends regions. Once a thread has seen a region, each of the two costs one read of the
 * counters and one of the clock, with no allocation and no lock that threads share. */
#ifndef PG_RECORDER_REGIONS_H
#define PG_RECORDER_REGIONS_H

#include "recorder/call_tree.h"

/* Ends the calling thread's open regions, and marks them as partial. It needs the lock. */
void pg_regions_cut_short(pg_call_tree *tree);

#endif
