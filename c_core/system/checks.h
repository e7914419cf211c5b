/* The self-test's checks. Each counts a loop through the public calls, as a user's program would.
 */
#ifndef PG_SYSTEM_CHECKS_H
#define PG_SYSTEM_CHECKS_H

#include "base/text.h"

typedef enum pg_verdict { PG_PASS, PG_FAIL, PG_NOT_AVAILABLE, PG_VERDICTS } pg_verdict;

typedef struct pg_outcome {
    const char *name;
    pg_verdict verdict;
    double expected, low, high, got;
    pg_text counted;  /* the formula over events that gave `got`, to free */
    pg_reason reason; /* why it is not available */
} pg_outcome;

extern const size_t pg_check_count;

/* Call it without the lock, once PAPI is initialised. The buffer is as loops.h describes. */
pg_outcome pg_run_check(size_t index, char *buffer);

#endif
