#define _GNU_SOURCE
#include "base/metric.h"

#include "base/infix.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define WORD DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef struct reading {
    pg_infix reader;
    pg_metric *metric;
    pg_term_finder *find;
    void *context;
    pg_step steps[PG_MAX_FORMULA_STEPS];
    size_t step_count; /* those too that found no room */
    pg_text respelled;
    const char *copied;  /* how far the text has been respelled */
    const char *unknown; /* the brace of the first term that was not found */
} reading;

char *pg_next_choice(char **choices) {
    return *choices ? pg_trim(strsep(choices, "|")) : NULL;
}

const char *pg_metric_word(const char *text, size_t length, size_t *term) {
    static const struct {
        const char *word;
        size_t term;
    } words[] = {{"calls", PG_CALLS}, {"wall_ns", PG_WALL}, {"elapsed_ns", PG_ELAPSED}};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (length == strlen(words[i].word) && strncasecmp(text, words[i].word, length) == 0) {
            *term = words[i].term;
            return words[i].word;
        }
    }
    return NULL;
}

static void add_step(reading *work, pg_step step) {
    if (work->step_count++ < PG_MAX_FORMULA_STEPS) {
        work->steps[work->step_count - 1] = step;
    }
}

static void add_operation(pg_infix *reader, char operation) {
    if (operation == '~') {
        add_step((reading *)reader, (pg_step){.operation = '=', .number = -1});
        operation = '*';
    }
    add_step((reading *)reader, (pg_step){.operation = operation});
}

static void add_term(reading *work, size_t term) {
    pg_metric *metric = work->metric;
    add_step(work, (pg_step){.operation = 'N', .operand = metric->term_count});
    if (metric->term_count < sizeof metric->terms / sizeof *metric->terms) {
        metric->terms[metric->term_count++] = term;
    }
}

static const char *read_braces(reading *work, const char *text) {
    const char *end = text + 1 + strcspn(text + 1, "{}");
    if (*end != '}' || end == text + 1 + strspn(text + 1, " \t")) {
        return pg_infix_refuse(&work->reader, text,
                               *end == '}' ? "the braces are empty" : "the brace is not closed");
    }
    char *names = strndup(text + 1, (size_t)(end - text - 1)), *rest = names;
    const char *spelling = NULL;
    size_t term = 0;
    for (const char *name; !spelling && (name = pg_next_choice(&rest));) {
        size_t word_term = 0;
        const char *word = pg_metric_word(name, strlen(name), &word_term);
        /* A stored report may have a work count that is called elapsed_ns. */
        spelling = word && word_term != PG_ELAPSED ? NULL : work->find(work->context, name, &term);
        if (!spelling && word) {
            spelling = word;
            term = word_term;
        }
    }
    pg_text_printf(&work->respelled, "%.*s{%s}", (int)(text - work->copied), work->copied,
                   spelling ? spelling : "");
    work->respelled.failed |= !names;
    work->copied = end + 1;
    work->unknown = spelling || work->unknown ? work->unknown : text;
    add_term(work, term);
    free(names);
    return end + 1;
}

static const char *read_number(reading *work, const char *text) {
    char *end = NULL;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    add_step(work, (pg_step){.operation = '=', .number = number});
    return isfinite(number) ? end : pg_infix_refuse(&work->reader, text, "the number is too large");
}

static const char *read_operand(pg_infix *reader, const char *text) {
    if (*text == '{') {
        return read_braces((reading *)reader, text);
    }
    if (strspn(text + (*text == '.'), DIGITS) > 0) {
        return read_number((reading *)reader, text);
    }
    size_t length = strspn(text, WORD), term = 0;
    if (pg_metric_word(text, length, &term)) {
        add_term((reading *)reader, term);
        return text + length;
    }
    return pg_infix_refuse(reader, text,
                           length ? "an event or a work count needs braces around its name"
                                  : "a number, a {name}, calls, elapsed_ns or wall_ns is missing");
}

static int fail_at(const char *name, const char *text, const char *place, int code,
                   const char *problem, const char *call, papigen_error *error) {
    int column = 1;
    for (const char *byte = text; byte < place; byte++) {
        column += (*byte & 0xc0) != 0x80; /* which continues a character */
    }
    pg_text where = {0};
    pg_text_printf(&where, *place ? "column %d, \"%.100s\"" : "column %d, its end", column,
                   pg_show(place).text);
    pg_fail(
        error, code, call,
        code == PAPI_EINVAL ? "A formula is like {page-faults} / (calls * 1e3)."
                            : "Count that event, or define that work count. A metric is no term.",
        "in the formula of %.100s, %s at %s", pg_show(name).text, problem, pg_text_string(&where));
    pg_text_free(&where);
    return code;
}

static int finish(reading *work, const char *name, const char *call, papigen_error *error) {
    pg_metric *metric = work->metric;
    pg_text copy = {0};
    pg_text_utf8(&copy, name);
    pg_text_add(&work->respelled, work->copied);
    metric->name = copy.bytes;
    metric->text = strdup(pg_text_string(&work->respelled));
    metric->formula = pg_formula_new(work->steps, work->step_count);
    if (copy.failed || work->respelled.failed || !metric->text || !metric->formula) {
        pg_metric_free(metric);
        return pg_fail_memory(error, call);
    }
    return PAPI_OK;
}

int pg_metric_read(pg_metric *metric, const char *name, const char *text, pg_term_finder *find,
                   void *context, const char *call, papigen_error *error) {
    *metric = (pg_metric){0};
    if (!*name || strnlen(name, PG_MAX_METRIC_NAME) == PG_MAX_METRIC_NAME) {
        return pg_fail(error, PAPI_EINVAL, call, "Choose another name.",
                       "a metric's name must have 1 to %d bytes", PG_MAX_METRIC_NAME - 1);
    }
    reading work = {.reader = {.read_operand = read_operand, .add_operation = add_operation},
                    .metric = metric,
                    .find = find,
                    .context = context,
                    .copied = text};
    bool is_short = strnlen(text, PG_MAX_METRIC_TEXT) < PG_MAX_METRIC_TEXT;
    int status;
    if (is_short && !pg_infix_read(&work.reader, text)) {
        status =
            fail_at(name, text, work.reader.place, PAPI_EINVAL, work.reader.problem, call, error);
    } else if (!is_short || work.step_count > PG_MAX_FORMULA_STEPS ||
               work.respelled.size + strlen(work.copied) >= PG_MAX_METRIC_TEXT) {
        status = pg_fail(error, PAPI_EINVAL, call, "Shorten it.",
                         "the formula of %.100s has over %d terms and operators, or over %d bytes",
                         pg_show(name).text, PG_MAX_FORMULA_STEPS, PG_MAX_METRIC_TEXT - 1);
    } else if (work.unknown) {
        status = fail_at(name, text, work.unknown, PAPI_ENOEVNT,
                         "the name is neither a counted event nor a work count", call, error);
        pg_text term = {0};
        pg_text_bytes(&term, work.unknown + 1, strcspn(work.unknown + 1, "}"));
        pg_error_set_event(error, pg_show(pg_text_string(&term)).text);
        pg_text_free(&term);
    } else {
        status = finish(&work, name, call, error);
    }
    pg_text_free(&work.respelled);
    return status;
}

bool pg_metric_uses(const pg_metric *metric, size_t term) {
    size_t i = 0;
    while (i < metric->term_count && metric->terms[i] != term) {
        i++;
    }
    return i < metric->term_count;
}

int pg_metric_refuse_times(const pg_metric *metric, const char *call, papigen_error *error) {
    if (pg_metric_uses(metric, PG_WALL) || pg_metric_uses(metric, PG_ELAPSED)) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Divide by {PAPI_TOT_CYC} or by calls.",
                       "%s uses a time, which would be the simulator's", metric->name);
    }
    return PAPI_OK;
}

void pg_metric_free(pg_metric *metric) {
    free(metric->name);
    free(metric->text);
    free(metric->formula);
    *metric = (pg_metric){0};
}
