/* What the files that open the kernel's groups share. */
#ifndef PG_COUNTING_OPENING_H
#define PG_COUNTING_OPENING_H

#include "counting/groups.h"

/* An opening in progress. */
typedef struct pg_opening {
    pg_counters *counters;
    const pg_plan *plan;
    pg_refusal *refusal;
    int thread, cpu; /* as perf_event_open takes them */
    int domain;
    bool counts_itself; /* this thread, and none that it starts */
    bool inherits;
} pg_opening;

/* An event that counts nothing and needs no privilege. */
extern const struct perf_event_attr pg_request_for_nothing;

/* Adds the groups of its thread or CPU to its counters. */
int pg_opening_open(const pg_opening *work);
int pg_opening_cover_process(pg_opening *work, const char *call, papigen_error *error);
int pg_opening_follow_thread(const pg_opening *work, const char *call, papigen_error *error);
/* Notes errno, and gives the status for it. */
int pg_opening_refuse(pg_refusal *refusal, const pg_event *event);

void pg_group_link(pg_counters *counters, pg_group *group);
/* For one that is no longer linked. */
void pg_group_close(pg_counters *counters, pg_group *group, bool is_inherited);
void pg_groups_close_from(pg_counters *counters, pg_group *first, bool is_inherited);

#endif
