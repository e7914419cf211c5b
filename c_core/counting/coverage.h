/* Notes for a result about the work that its counts leave out. */
#ifndef PG_COUNTING_COVERAGE_H
#define PG_COUNTING_COVERAGE_H

#include "base/text.h"
#include "counting/plan.h"

/* Each function adds a line if work was left out. They need the lock. */

void pg_note_user_only(pg_text *lines, const pg_event *const *events, size_t count, int domain);
/* `counted_ns` is the CPU time of the counted threads, and `family_ns` is that of the whole process
 * and its children. `cure` names the feature that would count all of it. */
void pg_note_uncounted(pg_text *lines, int64_t counted_ns, int64_t family_ns, const char *cure);

#endif
