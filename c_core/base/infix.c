#include "base/infix.h"

#include <string.h>

enum { DEEPEST = 64, LEVELS = 2 };

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

static const char *read_atom(const char *text, pg_text *postfix) {
    size_t letters = *text == 'N' || *text == 'n';
    size_t digits = strspn(text + letters, "0123456789");
    if (digits == 0 && *text != '#') {
        return NULL;
    }
    size_t length = digits ? digits : 1;
    pg_text_printf(postfix, "%s%.*s|", letters ? "N" : "", (int)length, text + letters);
    return text + letters + length;
}

/* Reads a sum, a product or a factor, by `level`. Gives what follows it, or NULL. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it. */
static const char *read_level(const char *text, int level, int depth, pg_text *postfix) {
    static const char *const operators[LEVELS] = {"+-", "*/"};
    text = skip_spaces(text);
    if (level == LEVELS && *text == '(') {
        text = depth < DEEPEST ? read_level(text + 1, 0, depth + 1, postfix) : NULL;
        return text && *text == ')' ? skip_spaces(text + 1) : NULL;
    }
    if (level == LEVELS) {
        text = read_atom(text, postfix);
        return text ? skip_spaces(text) : NULL;
    }
    text = read_level(text, level + 1, depth, postfix);
    while (text && *text && strchr(operators[level], *text)) {
        char operation = *text;
        text = read_level(text + 1, level + 1, depth, postfix);
        pg_text_printf(postfix, "%c|", operation);
    }
    return text;
}

bool pg_infix_to_postfix(const char *infix, pg_text *postfix) {
    const char *rest = read_level(infix, 0, 0, postfix);
    return rest && !*rest;
}
