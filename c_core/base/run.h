/* The run that this process belongs to: a program with the workers that it forks or spawns. */
#ifndef PG_BASE_RUN_H
#define PG_BASE_RUN_H

#include <stdint.h>

/* Its times are by the calendar's clock. */
typedef struct pg_run {
    char id[80];         /* the same in all of its processes, and in no other run */
    int64_t started_ns;  /* when its first process started, to within a clock tick */
    int64_t loaded_ns;   /* when this process, or the one that forked it, loaded papigen */
    int64_t earliest_ns; /* no process of the run wrote a report before this */
} pg_run;

/* It needs the lock. */
const pg_run *pg_this_run(void);

/* Gives a process's command line, with spaces between its words, or else "". */
enum { PG_COMMAND_SIZE = 1024 };
void pg_read_command(int process, char command[PG_COMMAND_SIZE]);

#endif
