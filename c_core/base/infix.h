/* Formulas as people write them. */
#ifndef PG_BASE_INFIX_H
#define PG_BASE_INFIX_H

#include "base/text.h"

/* It is the first member of its user's struct. Its two functions are called in postfix order. */
typedef struct pg_infix {
    /* Gives what follows the operand, or the result of pg_infix_refuse. */
    const char *(*read_operand)(struct pg_infix *reader, const char *text);
    /* One of + - * /, or ~ for a minus sign. */
    void (*add_operation)(struct pg_infix *reader, char operation);
    const char *place, *problem; /* after a failure */
} pg_infix;

bool pg_infix_read(pg_infix *reader, const char *text);
/* Gives NULL. */
const char *pg_infix_refuse(pg_infix *reader, const char *place, const char *problem);

/* Adds PAPI's postfix form of a text such as "(N0 - N1) * 100 / N2". Gives false for anything but
 * operands, whole numbers, #, brackets and + - * /. A minus sign gives a form that is unsound. */
bool pg_infix_to_postfix(const char *infix, pg_text *postfix);

#endif
