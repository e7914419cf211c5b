#include "base/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* Gives what follows the step, or NULL. */
static const char *read_step(const char *text, double hertz, pg_step *step) {
    char *end = NULL;
    if (text[0] == 'N' && is_digit(text[1])) {
        *step = (pg_step){.operation = 'N', .operand = strtoul(text + 1, &end, 10)};
        return end;
    }
    if (is_digit(text[0])) {
        *step = (pg_step){.operation = '=', .number = (double)strtoull(text, &end, 10)};
        return end;
    }
    *step = text[0] == '#' ? (pg_step){.operation = '=', .number = hertz}
                           : (pg_step){.operation = text[0]};
    return strchr("#+-*/", text[0]) ? text + 1 : NULL;
}

pg_formula *pg_formula_new(const pg_step *steps, size_t count) {
    pg_formula *formula = malloc(sizeof *formula + count * sizeof *steps);
    if (formula) {
        formula->step_count = count;
        memcpy(formula->steps, steps, count * sizeof *steps);
    }
    return formula;
}

pg_formula *pg_formula_from_postfix(const char *text, size_t operand_count, double hertz) {
    pg_step steps[PG_MAX_FORMULA_STEPS];
    size_t count = 0;
    int depth = 0;
    while (*(text += strspn(text, "|"))) {
        if (count == PG_MAX_FORMULA_STEPS || !(text = read_step(text, hertz, &steps[count]))) {
            return NULL;
        }
        const pg_step *step = &steps[count++];
        depth += step->operation == 'N' || step->operation == '=' ? 1 : -1;
        if (depth < 1 || (step->operation == 'N' && step->operand >= operand_count)) {
            return NULL;
        }
    }
    return depth == 1 ? pg_formula_new(steps, count) : NULL;
}

static double apply(char operation, double left, double right) {
    switch (operation) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return right == 0 ? NAN : left / right;
    }
}

double pg_formula_value(const pg_formula *formula, const double *operands) {
    double below[PG_MAX_FORMULA_STEPS];
    double top = 0;
    size_t depth = 0;
    for (size_t i = 0; i < formula->step_count; i++) {
        const pg_step *step = &formula->steps[i];
        if (step->operation == 'N' || step->operation == '=') {
            below[depth++] = top;
            top = step->operation == 'N' ? operands[step->operand] : step->number;
        } else if (depth > 0) {
            top = apply(step->operation, below[--depth], top);
        }
    }
    return top;
}

bool pg_formula_adds_up(const pg_formula *formula) {
    bool varies[PG_MAX_FORMULA_STEPS] = {0}, is_linear = true;
    size_t depth = 0;
    for (size_t i = 0; i < formula->step_count; i++) {
        char operation = formula->steps[i].operation;
        if (operation == 'N' || operation == '=') {
            varies[depth++] = operation == 'N';
        } else if (depth > 1) {
            bool right = varies[--depth], left = varies[depth - 1];
            is_linear &= operation == '*'   ? !(left && right)
                         : operation == '/' ? !right
                                            : left == right;
            varies[depth - 1] = left || right;
        }
    }
    return is_linear && varies[0];
}

void pg_formula_print(const pg_formula *formula, pg_text *postfix) {
    for (const pg_step *step = formula->steps; step < formula->steps + formula->step_count;
         step++) {
        if (step->operation == 'N') {
            pg_text_printf(postfix, "N%zu|", step->operand);
        } else if (step->operation == '=') {
            pg_text_printf(postfix, "%.0f|", step->number);
        } else {
            pg_text_printf(postfix, "%c|", step->operation);
        }
    }
}
