/* The events that the simulator gives. They need neither libpfm nor the kernel's counters. */
#ifndef PG_EVENTS_SIMULATED_H
#define PG_EVENTS_SIMULATED_H

#include "base/simulation.h"
#include "base/text.h"

typedef struct pg_simulated_event {
    const char *preset;
    const char *perf_names[2];
    int8_t weights[PG_SIMULATED_COUNTS]; /* its value is this weighted sum of Callgrind's counts */
} pg_simulated_event;

/* The list ends with an entry that has no name. */
extern const pg_simulated_event pg_simulated_events[];

/* Finds a preset, or a name such as perf::CYCLES:u=1. Gives NULL outside a simulation. */
const pg_simulated_event *pg_find_simulated(const char *name);
/* Adds its formula, in Callgrind's names. */
void pg_describe_simulated(const pg_simulated_event *event, pg_text *text);
/* Refuses an event that the simulator does not give. */
int pg_fail_unsimulated(const char *event, const char *call, papigen_error *error);

#endif
