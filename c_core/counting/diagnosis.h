/* Turns an engine's refusal into an error with a cause and a cure. It needs the lock. */
#ifndef PG_COUNTING_DIAGNOSIS_H
#define PG_COUNTING_DIAGNOSIS_H

#include "counting/engine.h"

/* `fits_alone` says that the refused event can be counted without the others. */
int pg_explain_refusal(const pg_plan *plan, const pg_refusal *refusal, bool fits_alone, int status,
                       const char *call, papigen_error *error);

#endif
