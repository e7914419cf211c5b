/* From what an engine reads to an event's value, and why there may be none. */
#ifndef PG_COUNTING_VALUES_H
#define PG_COUNTING_VALUES_H

#include "events/events.h"

/* An engine reads a count for each term. When it multiplexes, the nanoseconds for which the term
 * wanted a counter and had one follow the count. Figures can be subtracted and added up. */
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
    PG_UNDEFINED,
} pg_failure_kind;

typedef struct pg_failure {
    pg_failure_kind kind;
    const pg_event *event; /* or NULL */
    int detail;            /* an errno if it is lost, and the percentage counted if it is partial */
} pg_failure;

/* Computes an event from its terms' figures, which lie one after another. Gives 0, or a status for
 * pg_explain_failure. */
int pg_event_value(const pg_event *event, const int64_t *raw, bool is_multiplexed, int64_t *value,
                   pg_failure *failure);

/* It takes no lock. */
int pg_explain_failure(const pg_failure *failure, int status, const char *call,
                       papigen_error *error) __attribute__((cold));

#endif
