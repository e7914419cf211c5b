/* Users' formulas, such as "{page-faults} / calls". */
#ifndef PG_BASE_METRIC_H
#define PG_BASE_METRIC_H

#include "base/formula.h"

enum { PG_MAX_METRICS = 64, PG_MAX_METRIC_NAME = 256, PG_MAX_METRIC_TEXT = 8192 };

/* The terms that need no braces. A finder's terms have other numbers. */
enum { PG_CALLS, PG_WALL, PG_FIRST_COUNT, PG_ELAPSED = 1 << 16 };

typedef struct pg_metric {
    char *name;
    char *text; /* with each term as the finder spells it */
    pg_formula *formula;
    size_t terms[PG_MAX_FORMULA_STEPS / 2], term_count; /* what its operands stand for */
    bool is_built_in;
} pg_metric;

/* Gives the lasting spelling of what the name means and sets its number, or gives NULL. */
typedef const char *pg_term_finder(void *context, const char *name, size_t *term);

/* Fails with PAPI_EINVAL for an unsound name or formula, and with PAPI_ENOEVNT for a sound one with
 * a term that is not found. The error's event is then that term. */
int pg_metric_read(pg_metric *metric, const char *name, const char *text, pg_term_finder *find,
                   void *context, const char *call, papigen_error *error);
bool pg_metric_uses(const pg_metric *metric, size_t term);
/* For simulated counts: fails if the formula has a time in it. */
int pg_metric_refuse_times(const pg_metric *metric, const char *call, papigen_error *error);
void pg_metric_free(pg_metric *metric);

/* As a finder, for the terms that need no braces. */
const char *pg_metric_word(const char *text, size_t length, size_t *term);
/* Cuts the first of the choices off a text such as "A | B", and trims it. NULL after the last. */
char *pg_next_choice(char **choices);

#endif
