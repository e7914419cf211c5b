/* How one recording gives way to the next. The functions need the lock. */
#ifndef PG_RECORDER_LIFETIME_H
#define PG_RECORDER_LIFETIME_H

#include "recorder/call_tree.h"

/* Moves the calls that have ended into a list of trees that no thread writes, and starts a new
 * recording. When out of memory it returns false, and moves nothing. The caller frees the list. */
bool pg_recorder_hand_over(pg_recorder *recorder, pg_call_tree **taken);

#endif
