/* Computes an event's value from the raw values that an engine reads, and explains failures. */
#ifndef PG_COUNTING_VALUES_H
#define PG_COUNTING_VALUES_H

#include "events/events.h"

/* The raw values of a term are its count and, when multiplexing, its enabled and running times in
 * nanoseconds. Unlike an event's value, they can be subtracted and summed. */
enum { PG_COUNT, PG_ENABLED, PG_RUNNING, PG_MULTIPLEXED_VALUES };

static inline size_t pg_values_per_term(bool is_multiplexed) {
    return is_multiplexed ? PG_MULTIPLEXED_VALUES : 1;
}

typedef enum pg_failure_kind {
    PG_FAILED, /* libpapi's status is all that is known */
    PG_LOST,
    PG_PARTIAL,
    PG_NEVER_SCHEDULED,
    PG_NEGATIVE,
    PG_DECREASED,
    PG_RAN_AHEAD,
    PG_UNDEFINED,
    PG_SIMULATOR_SILENT,
    PG_SIMULATOR_LOST,
    PG_IN_SIMULATED_HANDLER,
} pg_failure_kind;

typedef struct pg_failure {
    pg_failure_kind kind;
    const pg_event *event; /* or NULL */
    int detail;            /* the percentage counted for PG_PARTIAL, and otherwise any errno */
} pg_failure;

/* `raw` has the raw values of each term in turn. Returns 0, or a status for pg_explain_failure. */
int pg_event_value(const pg_event *event, const int64_t *raw, bool is_multiplexed, int64_t *value,
                   pg_failure *failure);

/* It needs no lock. */
int pg_explain_failure(const pg_failure *failure, int status, const char *call,
                       papigen_error *error) __attribute__((cold));

#endif
