/* Reading this thread's hardware counters with no system call, through a page that each maps. */
#ifndef PG_COUNTING_USER_READS_H
#define PG_COUNTING_USER_READS_H

#include "counting/groups.h"

/* These need the lock. */

/* Asks for such reads, where they must be asked for. */
void pg_user_reads_request(struct perf_event_attr *request);
/* Maps a page for each member, if the kernel allows such reads. */
void pg_user_reads_map(pg_group *group);
/* With the group running. The first group to get this far compares the two ways of reading. Unless
 * they agree, no group keeps its pages. */
void pg_user_reads_check(pg_group *group);
void pg_user_reads_unmap(pg_group *group);
/* How hardware counters are read, for the doctor. */
const char *pg_user_reads_state(void);

/* On the group's thread, with no lock: fills `latest`, or gives false if that takes a system call.
 * Unless it `needs_times`, only the difference between the two times is up to date. */
bool pg_user_read(pg_group *group, bool needs_times);

#endif
