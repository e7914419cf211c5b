/* What a result must say about the work that its counts leave out. */
#ifndef PG_COUNTING_COVERAGE_H
#define PG_COUNTING_COVERAGE_H

#include "base/text.h"
#include "counting/plan.h"

/* Each adds a line if it has something to say. They need the lock. */

void pg_note_user_only(pg_text *lines, const pg_event *const *events, size_t count, int domain);
/* `counted_ns` is the CPU time of the threads that were counted, and `family_ns` is what
 * pg_family_cpu_ns grew by. `cure` names what would count the rest. */
void pg_note_uncounted(pg_text *lines, int64_t counted_ns, int64_t family_ns, const char *cure);

#endif
