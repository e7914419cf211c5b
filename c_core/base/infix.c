#include "base/infix.h"

#include <string.h>

enum { DEEPEST = 64, LEVELS = 2 };

static const char *skip_spaces(const char *text) {
    return text ? text + strspn(text, " \t\r\n") : NULL;
}

const char *pg_infix_refuse(pg_infix *reader, const char *place, const char *problem) {
    reader->place = place;
    reader->problem = problem;
    return NULL;
}

/* Reads a sum, a product or a factor, by `level`. Gives what follows it, or NULL. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it. */
static const char *read_level(pg_infix *reader, const char *text, int level, int depth) {
    static const char *const operators[LEVELS] = {"+-", "*/"};
    text = skip_spaces(text);
    if (depth > DEEPEST) {
        return pg_infix_refuse(reader, text, "it is nested too deeply");
    }
    if (level < LEVELS) {
        text = read_level(reader, text, level + 1, depth);
        while (text && *text && strchr(operators[level], *text)) {
            char operation = *text;
            text = read_level(reader, text + 1, level + 1, depth);
            reader->add_operation(reader, operation);
        }
        return text;
    }
    if (*text == '-') {
        text = read_level(reader, text + 1, LEVELS, depth + 1);
        reader->add_operation(reader, '~');
        return text;
    }
    if (*text != '(') {
        return skip_spaces(reader->read_operand(reader, text));
    }
    text = read_level(reader, text + 1, 0, depth + 1);
    return !text          ? NULL
           : *text == ')' ? skip_spaces(text + 1)
                          : pg_infix_refuse(reader, text, "an operator or ) is missing");
}

bool pg_infix_read(pg_infix *reader, const char *text) {
    const char *rest = read_level(reader, text, 0, 0);
    if (rest && *rest) {
        pg_infix_refuse(reader, rest,
                        *rest == ')' ? "no bracket is open" : "an operator is missing");
    }
    return rest && !*rest;
}

typedef struct papis_form {
    pg_infix reader;
    pg_text *postfix;
} papis_form;

static const char *copy_operand(pg_infix *reader, const char *text) {
    size_t letters = *text == 'N' || *text == 'n';
    size_t digits = strspn(text + letters, "0123456789");
    if (digits == 0 && *text != '#') {
        return pg_infix_refuse(reader, text, "an operand is missing");
    }
    size_t length = digits ? digits : 1;
    pg_text_printf(((papis_form *)reader)->postfix, "%s%.*s|", letters ? "N" : "", (int)length,
                   text + letters);
    return text + letters + length;
}

static void copy_operation(pg_infix *reader, char operation) {
    pg_text_printf(((papis_form *)reader)->postfix, "%c|", operation);
}

bool pg_infix_to_postfix(const char *infix, pg_text *postfix) {
    papis_form form = {{.read_operand = copy_operand, .add_operation = copy_operation}, postfix};
    return pg_infix_read(&form.reader, infix);
}
