/* From a user's list to the events that are counted. Sets, measures, recorders, profilers, the
 * benchmark harnesses and the command all choose here. It needs the lock. */
#ifndef PG_SELECTION_CHOICE_H
#define PG_SELECTION_CHOICE_H

#include "base/text.h"
#include "counting/plan.h"

/* Zero is an empty choice. */
typedef struct pg_choice {
    const pg_event **events;
    size_t count;
    pg_texts labels; /* each event's name= term, or else as it was typed, or else as in perf */
    pg_texts metrics, formulas; /* those of the groups that the events allow */
    pg_texts left_out, reasons; /* events and metrics */
} pg_choice;

/* What stands for all of the default events in `left_out`. */
#define PG_DEFAULT_EVENTS "the default events"

typedef struct pg_choice_rules {
    /* Leave out a named event that cannot be counted. A group's events are always left out so. */
    bool skip_unavailable;
    /* Fails if the event cannot be counted along with those chosen so far. `is_optional` tells that
     * it would then be left out, and would not fail the whole choice. */
    int (*check)(const pg_choice *so_far, const pg_event *event, bool is_optional,
                 const void *context, const char *call, papigen_error *error);
    const void *context;
    bool takes_metrics;
} pg_choice_rules;

/* Adds the events of the texts, each of which is a list (see list.h). With no text it adds those in
 * PAPI_EVENTS, or else the defaults. Named events come first, so that groups make do with the
 * counters that are left. Free the choice even after a failure. */
int pg_choose(pg_choice *choice, const char *const *texts, size_t count,
              const pg_choice_rules *rules, const char *call, papigen_error *error);
/* Adds an event that is counted already. Gives false when out of memory. */
bool pg_choice_add(pg_choice *choice, const pg_event *event, const char *label);
void pg_choice_free(pg_choice *choice);

/* For a check: tries the event in one set with those chosen so far, and with the plan's options. */
int pg_choice_try(const pg_choice *so_far, const pg_event *event, const pg_plan *options,
                  const char *call, papigen_error *error);
/* Adds a line for each thing that was left out. */
void pg_choice_print_left_out(const pg_choice *choice, pg_text *lines);

#endif
