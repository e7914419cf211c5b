/* Formulas as people write them. */
#ifndef PG_BASE_INFIX_H
#define PG_BASE_INFIX_H

#include "base/text.h"

/* Adds PAPI's postfix form of a text such as "(N0 - N1) * 100 / N2". Gives false for anything but
 * operands, whole numbers, #, brackets and + - * /. */
bool pg_infix_to_postfix(const char *infix, pg_text *postfix);

#endif
