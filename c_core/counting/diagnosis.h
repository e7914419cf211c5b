/* Turning an engine's refusal into a cause and a cure. It needs the lock. */
#ifndef PG_COUNTING_DIAGNOSIS_H
#define PG_COUNTING_DIAGNOSIS_H

#include "counting/engine.h"

/* `is_crowded` says that the refused event counts on its own. */
int pg_explain_refusal(const pg_plan *plan, const pg_refusal *refusal, bool is_crowded, int status,
                       const char *call, papigen_error *error);

#endif
