/* Arithmetic over counts. */
#ifndef PG_BASE_FORMULA_H
#define PG_BASE_FORMULA_H

#include "base/text.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { PG_MAX_FORMULA_STEPS = 128 };

/* One step in reverse Polish order. */
typedef struct pg_step {
    char operation; /* one of + - * /, or N to push an operand, or = to push a number */
    size_t operand;
    double number;
} pg_step;

typedef struct pg_formula {
    size_t step_count;
    pg_step steps[];
} pg_formula;

/* Gives a formula to free, or NULL when out of memory. */
pg_formula *pg_formula_new(const pg_step *steps, size_t count);
/* Reads PAPI's form, such as "N0|N1|2|*|+|", in which # stands for `hertz`. Gives a formula to
 * free, or NULL if the text is not one over that many operands. */
pg_formula *pg_formula_from_postfix(const char *text, size_t operand_count, double hertz);

/* Gives NaN after a division by zero. */
double pg_formula_value(const pg_formula *formula, const double *operands);
/* Unlike `<`, this does not trap on a NaN in a program that has turned floating-point traps on. */
static inline bool pg_fits_int64(double value) {
    return isgreater(value, -0x1p63) && isless(value, 0x1p63);
}

/* Whether it is a weighted sum of its operands, so that its values can be added up too. */
bool pg_formula_adds_up(const pg_formula *formula);
/* Adds it in PAPI's form. */
void pg_formula_print(const pg_formula *formula, pg_text *postfix);

#endif
