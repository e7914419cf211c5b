/* Go reads this without calling into C, so it has a header of its own and a plain type. */
#ifndef PG_RECORDER_TIMED_CALLERS_H
#define PG_RECORDER_TIMED_CALLERS_H

#include <stdint.h>

/* How many callers have a timed call open, in all recorders. It changes atomically. */
extern int32_t pg_timed_callers;

#endif
