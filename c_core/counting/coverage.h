/* Notes for a result about the work that its counts leave out. */
#ifndef PG_COUNTING_COVERAGE_H
#define PG_COUNTING_COVERAGE_H

#include "base/text.h"
#include "counting/plan.h"

/* Which code an event's count covers. Events of sockets and of other components have no domain. */
typedef enum pg_domain {
    PG_UNKNOWN_DOMAIN,
    PG_USER_DOMAIN,
    PG_KERNEL_DOMAIN,
    PG_ALL_DOMAINS,
    PG_MIXED_DOMAINS, /* it differs among threads or files */
    PG_DOMAINS
} pg_domain;

const char *pg_domain_name(pg_domain domain);
/* `set_domain` is PAPI's mask. It needs the lock. */
pg_domain pg_event_domain(const pg_event *event, int set_domain);

void pg_note_simulated(pg_text *lines, const char *model);

/* Each of these adds a line if work was left out. */

/* `events` are the names of those in PG_USER_DOMAIN. */
void pg_note_user_only(pg_text *lines, const char *const *events, size_t count);
/* `counted_ns` is the CPU time of the counted threads, and `family_ns` is that of the whole process
 * and its children. `cure` names the feature that would count all of it. */
void pg_note_uncounted(pg_text *lines, int64_t counted_ns, int64_t family_ns, bool is_simulated,
                       const char *cure);

#endif
