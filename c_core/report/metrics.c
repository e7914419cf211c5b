/* A report's work counts and formulas. */
#define _GNU_SOURCE
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A metric's number for the first work count. Its figure moves as events are described. */
enum { FIRST_WORK_TERM = PG_MAX_FIGURES };

/* A report does not know its CPU, so these use only events that mean one thing on all. That rules
 * out cache-misses, L1-dcache-load-misses and PAPI_BR_MSP. */
static const struct {
    const char *name, *formula;
} built_in[] = {
    {"ipc", "{PAPI_TOT_INS|perf::INSTRUCTIONS|perf::PERF_COUNT_HW_INSTRUCTIONS} / "
            "{PAPI_TOT_CYC|perf::CYCLES|perf::CPU-CYCLES|perf::PERF_COUNT_HW_CPU_CYCLES}"},
    {"branch_mispredict_rate",
     "{perf::BRANCH-MISSES|perf::PERF_COUNT_HW_BRANCH_MISSES} / "
     "{perf::BRANCHES|perf::BRANCH-INSTRUCTIONS|perf::PERF_COUNT_HW_BRANCH_INSTRUCTIONS}"},
    {"l1_miss_rate", "{PAPI_L1_TCM} / {PAPI_L1_TCA}"},
    {"l1_data_miss_rate", "{PAPI_L1_DCM} / {PAPI_L1_DCA|PAPI_LST_INS}"},
    {"l2_miss_rate", "{PAPI_L2_TCM} / {PAPI_L2_TCA}"},
    {"l2_data_miss_rate", "{PAPI_L2_DCM} / {PAPI_L2_DCA}"},
    {"l3_miss_rate", "{PAPI_L3_TCM} / {PAPI_L3_TCA}"},
    {"l3_data_miss_rate", "{PAPI_L3_DCM} / {PAPI_L3_DCA}"},
    {"llc_load_miss_rate", "{perf::LLC-LOAD-MISSES} / {perf::LLC-LOADS}"},
};
_Static_assert(sizeof built_in / sizeof *built_in == PG_BUILT_IN_RATIOS, "count them again");

static const char *event_at(const pg_report *report, size_t index, size_t *term) {
    *term = PG_FIRST_COUNT + index;
    return index < report->events.count ? report->events.items[index] : NULL;
}

static const char *find_exactly(void *report, const char *name, size_t *term) {
    return event_at(report, pg_texts_find(&((pg_report *)report)->events, name), term);
}

static const char *find_term(void *context, const char *name, size_t *term) {
    const pg_report *report = context;
    size_t work = pg_texts_find(&report->work, name);
    if (work < report->work.count) {
        *term = FIRST_WORK_TERM + work;
        return report->work.items[work];
    }
    return event_at(report, pg_events_find(&report->events, name), term);
}

static size_t find_ratio(const pg_report *report, const char *name) {
    size_t index = 0;
    while (index < report->ratio_count && strcasecmp(report->ratios[index].name, name) != 0) {
        index++;
    }
    return index;
}

/* Gives false when out of memory. */
static bool append_ratio(pg_report *report, pg_metric *metric) {
    pg_metric *grown = realloc(report->ratios, (report->ratio_count + 1) * sizeof *grown);
    if (!grown) {
        pg_metric_free(metric);
        return false;
    }
    report->ratios = grown;
    grown[report->ratio_count++] = *metric;
    return true;
}

void pg_report_find_ratios(pg_report *report) {
    for (size_t i = 0; i < PG_BUILT_IN_RATIOS; i++) {
        pg_metric ratio;
        int status = pg_metric_read(&ratio, built_in[i].name, built_in[i].formula, find_exactly,
                                    report, "", NULL);
        ratio.is_built_in = true;
        report->failed |= status == PAPI_OK ? !append_ratio(report, &ratio) : status == PAPI_ENOMEM;
    }
}

/* Events, work counts and metrics are columns of one table, beside these. */
static int check_name_is_free(const pg_report *report, const char *name, const char *call,
                              papigen_error *error) {
    static char *fixed[] = {"rank",  "thread",  "region",  "name",        "depth",
                            "calls", "wall_ns", "partial", "multiplexed", "simulated"};
    const pg_texts columns = {fixed, sizeof fixed / sizeof *fixed - !*report->model};
    bool is_event = pg_events_find_plainly(&report->events, name) < report->events.count;
    size_t ratio = find_ratio(report, name);
    const char *owner = is_event                                                  ? "an event"
                        : pg_texts_find(&columns, name) < columns.count           ? "a fixed column"
                        : pg_texts_find(&report->work, name) < report->work.count ? "a work count"
                        : ratio < report->ratio_count && !report->ratios[ratio].is_built_in
                            ? "another metric"
                            : NULL;
    return owner ? pg_fail(error, PAPI_EINVAL, call, "Choose another name.",
                           "\"%s\" is the name of %s", pg_show(name).text, owner)
                 : PAPI_OK;
}

static void drop_built_in(pg_report *report, const char *name) {
    size_t index = find_ratio(report, name);
    if (index < report->ratio_count) {
        pg_metric *dropped = &report->ratios[index];
        pg_metric_free(dropped);
        memmove(dropped, dropped + 1, (--report->ratio_count - index) * sizeof *dropped);
    }
}

int pg_report_define_work(pg_report *report, const char *name, const char *call,
                          papigen_error *error) {
    pg_text valid = {0};
    pg_text_printable(&valid, name);
    bool is_plain = valid.size > 0 && valid.size < PG_MAX_METRIC_NAME && !valid.failed &&
                    strcmp(pg_trim(valid.bytes), name) == 0 && !strpbrk(name, "{|}");
    pg_text_free(&valid);
    if (!is_plain) {
        return pg_fail(error, PAPI_EINVAL, call, "Choose a name such as items.",
                       "a work count's name must have 1 to %d bytes of printable text, with none "
                       "of { | } and no space at its ends, and this is \"%s\"",
                       PG_MAX_METRIC_NAME - 1, pg_show(name).text);
    }
    if (report->work.count == PG_MAX_WORK) {
        return pg_fail(error, PAPI_ECOUNT, call, "Define fewer.",
                       "there can be at most %d work counts", PG_MAX_WORK);
    }
    int status = check_name_is_free(report, name, call, error);
    if (status == PAPI_OK) {
        drop_built_in(report, name);
        pg_report_add_text(report, &report->work, name);
    }
    return status == PAPI_OK && report->failed ? pg_fail_memory(error, call) : status;
}

static bool is_defined_so(const pg_report *report, const pg_metric *metric) {
    size_t index = find_ratio(report, metric->name);
    return index < report->ratio_count && !report->ratios[index].is_built_in &&
           strcmp(report->ratios[index].text, metric->text) == 0;
}

int pg_report_define_metric(pg_report *report, const char *name, const char *formula,
                            const char *call, papigen_error *error) {
    pg_metric metric;
    int status = pg_metric_read(&metric, name, formula, find_term, report, call, error);
    if (status == PAPI_OK && *report->model) {
        status = pg_metric_refuse_times(&metric, call, error);
    }
    if (status != PAPI_OK || is_defined_so(report, &metric)) {
        pg_metric_free(&metric);
        return status;
    }
    size_t defined = 0;
    for (size_t i = 0; i < report->ratio_count; i++) {
        defined += !report->ratios[i].is_built_in;
    }
    status = defined < PG_MAX_METRICS ? check_name_is_free(report, metric.name, call, error)
                                      : pg_fail(error, PAPI_ECOUNT, call, "Define fewer.",
                                                "there can be at most %d metrics", PG_MAX_METRICS);
    if (status != PAPI_OK) {
        pg_metric_free(&metric);
        return status;
    }
    drop_built_in(report, metric.name);
    return append_ratio(report, &metric) ? PAPI_OK : pg_fail_memory(error, call);
}

void pg_report_copy_metrics(pg_report *report, const pg_report *other) {
    for (size_t i = 0; i < other->work.count; i++) {
        report->failed |= pg_report_define_work(report, other->work.items[i], "", NULL) != 0;
    }
    for (size_t i = 0; i < other->ratio_count; i++) {
        const pg_metric *metric = &other->ratios[i];
        report->failed |= !metric->is_built_in &&
                          pg_report_define_metric(report, metric->name, metric->text, "", NULL);
    }
}

double pg_ratio_of(const pg_report *report, size_t ratio, const int64_t *figures,
                   int64_t elapsed_ns) {
    const pg_metric *metric = &report->ratios[ratio];
    /* Until a call has ended, the figures are no measurements. */
    if (!metric->is_built_in && figures[PG_CALLS] == 0 && figures[PG_WALL] == 0) {
        return NAN;
    }
    double operands[PG_MAX_FORMULA_STEPS];
    for (size_t i = 0; i < metric->term_count; i++) {
        size_t term = metric->terms[i];
        if (term == PG_ELAPSED) {
            operands[i] = elapsed_ns < 0 ? NAN : (double)elapsed_ns;
            continue;
        }
        term = term < FIRST_WORK_TERM ? term : pg_first_work(report) + term - FIRST_WORK_TERM;
        operands[i] = (double)figures[term];
    }
    double value = pg_formula_value(metric->formula, operands);
    return !isfinite(value) ? NAN : value == 0 ? 0 : value; /* and not minus zero */
}

void pg_print_ratio(pg_text *out, const pg_report *report, size_t ratio, const int64_t *figures,
                    int64_t elapsed_ns, const char *none) {
    enum { RATE_DIGITS = 6, METRIC_DIGITS = 15 };
    double value = pg_ratio_of(report, ratio, figures, elapsed_ns);
    if (isnan(value)) {
        pg_text_add(out, none);
    } else {
        pg_text_number(out, value, report->ratios[ratio].is_built_in ? RATE_DIGITS : METRIC_DIGITS);
    }
}

int papigen_report_define_work(papigen_report report, const char *name, papigen_error *error) {
    const char *call = "report_define_work";
    int status;
    pg_report *found = pg_report_find(report, name, &status, call, error);
    if (found) {
        status = found->regions.count == 0 ? pg_report_define_work(found, name, call, error)
                                           : pg_fail(error, PAPI_EINVAL, call, "Define it first.",
                                                     "the report has rows already");
        pg_leave();
    }
    return status;
}

int papigen_report_define_metric(papigen_report report, const char *name, const char *formula,
                                 papigen_error *error) {
    const char *call = "define_metric";
    int status;
    pg_report *found = pg_report_find(report, name ? formula : NULL, &status, call, error);
    if (found) {
        status = pg_report_define_metric(found, name, formula, call, error);
        pg_leave();
    }
    return status;
}

int papigen_report_column_named(papigen_report report, const char *name, char **column,
                                papigen_error *error) {
    const char *call = "report_column_named";
    int status;
    pg_report *found = pg_report_find(report, name ? column : NULL, &status, call, error);
    if (found) {
        size_t ratio = find_ratio(found, name), term;
        const char *spelling = ratio < found->ratio_count
                                   ? found->ratios[ratio].name
                                   : pg_metric_word(name, strlen(name), &term);
        spelling = spelling ? spelling : find_term(found, name, &term);
        status = pg_give_text(spelling ? spelling : "", column, call, error);
        pg_leave();
    }
    return status;
}
