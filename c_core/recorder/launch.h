/* Finds which run this process belongs to, and its rank in that run. */
#ifndef PG_RECORDER_LAUNCH_H
#define PG_RECORDER_LAUNCH_H

#include "report/report.h"

enum { PG_SOURCE_SIZE = 64 };

/* What an MPI launcher has told this process. */
typedef struct pg_launch {
    bool is_launched;
    int rank;
    int size;          /* 0 if the launcher did not say */
    char job[160];     /* the same in all ranks of a run, or empty */
    char launcher[16]; /* the ID of the process that started this host's ranks, or empty */
} pg_launch;

int pg_launch_find(pg_launch *launch, const char *call, papigen_error *error);
pg_author pg_launch_author(const pg_launch *launch);
/* Makes a unique name for a new recording. It needs the lock. */
void pg_name_source(char source[PG_SOURCE_SIZE], int rank);
/* Marks the report as made by this process, with its host, command and rank. It fills in the
 * numbers that tell the process and its run, and the caller has filled in the rest. */
void pg_launch_report(pg_report *report, const pg_launch *launch, const char *source,
                      int64_t numbers[PG_RECORDING_NUMBERS]);

#endif
