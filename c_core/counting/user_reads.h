/* Reads this thread's hardware counters in user space, through each counter's mapped page. */
#ifndef PG_COUNTING_USER_READS_H
#define PG_COUNTING_USER_READS_H

#include "counting/group.h"

/* These need the lock. */

/* Asks for user-space reads, on processors that need a flag for them. */
void pg_user_reads_request(struct perf_event_attr *request);
/* Maps a page for each member, if the kernel allows such reads. */
void pg_user_reads_map(pg_group *group);
/* The group must be running. For the first group, this compares user-space reads with system calls.
 * Unless they agree, the pages of every group are unmapped. */
void pg_user_reads_check(pg_group *group);
void pg_user_reads_unmap(pg_group *group);
/* Tells whether such reads have been tried, and are in use. */
bool pg_user_reads_work(void);
/* Describes how hardware counters are read, for the doctor report. */
const char *pg_user_reads_state(void);

/* For a group that also has software events: maps the pages of the others. After a failure some may
 * be left to unmap. Neither needs the lock. */
bool pg_user_reads_map_hardware(pg_group *group);

/* Fills `latest` for the members that have pages, or returns false if a system call is needed. Call
 * it on the group's thread; it needs no lock. Without `needs_times`, only the difference between
 * the enabled and running times is current. */
bool pg_user_read(pg_group *group, bool needs_times);

#endif
