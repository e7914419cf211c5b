/* A report as JSON, with one line for each row and each total. docs/reports.md has the format. */
#include "report/report.h"

#include <inttypes.h>

enum { MEAN_DIGITS = 17 };

static const char *boolean(bool value) {
    return value ? "true" : "false";
}

static void add_key(pg_text *out, size_t index, const char *key) {
    pg_text_add(out, index ? ", " : "");
    pg_text_json(out, key);
    pg_text_add(out, ": ");
}

static void add_strings(pg_text *out, const char *const *strings, size_t count) {
    pg_text_add(out, "[");
    for (size_t i = 0; i < count; i++) {
        pg_text_add(out, i ? ", " : "");
        pg_text_json(out, strings[i]);
    }
    pg_text_add(out, "]");
}

static void add_list(pg_text *out, const char *key, const pg_texts *texts) {
    pg_text_printf(out, " \"%s\": ", key);
    add_strings(out, (const char *const *)texts->items, texts->count);
    pg_text_add(out, ",\n");
}

/* Adds a member after others, unless its value is unknown. */
static void add_known(pg_text *out, const char *key, int64_t value) {
    if (value >= 0) {
        pg_text_printf(out, ", \"%s\": %" PRId64, key, value);
    }
}

static void add_sentences(pg_text *out, const char *key, const pg_report *report,
                          bool (*find)(const pg_report *, pg_texts *)) {
    pg_texts lines = {0};
    out->failed |= !find(report, &lines);
    add_list(out, key, &lines);
    pg_texts_free(&lines);
}

static void add_notes(pg_text *out, const pg_report *report) {
    static const char *const keys[PG_NOTE_TEXTS] = {"code", "subject", "detail", "file"};
    pg_text_add(out, " \"notes\": [");
    for (size_t i = 0; i < report->note_count; i++) {
        const pg_note *note = &report->notes[i];
        pg_text_add(out, i ? ",\n  {" : "\n  {");
        for (size_t text = 0; text < PG_NOTE_TEXTS; text++) {
            add_key(out, text, keys[text]);
            pg_text_json(out, note->texts.items[text]);
        }
        pg_text_printf(out, ", \"number\": %" PRId64 "}", note->number);
    }
    pg_text_add(out, "],\n");
}

static void add_row_times(pg_text *out, const pg_report *report, const pg_row *row) {
    const pg_row_times *times = &row->times;
    if (times->elapsed_share_ns < 0) {
        return;
    }
    int64_t start_ns = pg_run_start_ns(report, row->recording);
    bool has_calls = row->figures[PG_WALL] > 0;
    pg_text_printf(out, ", \"first_ns\": %" PRId64 ", \"last_ns\": %" PRId64,
                   has_calls ? times->first_ns - start_ns : 0,
                   has_calls ? times->last_ns - start_ns : 0);
    add_known(out, "elapsed_share_ns", times->elapsed_share_ns);
    add_known(out, "lost_calls", times->lost_calls > 0 ? times->lost_calls : -1);
    add_known(out, "cpu_ns", times->cpu_ns);
    add_known(out, "other_cpu_ns", times->other_cpu_ns);
    pg_text_add(out, times->is_estimate ? ", \"elapsed_estimated\": true" : "");
}

static void add_total_times(pg_text *out, const pg_total *total) {
    pg_text_add(out, total->elapsed_ns < 0 ? ", \"elapsed_ns\": null" : "");
    add_known(out, "elapsed_ns", total->elapsed_ns);
    add_known(out, "most_elapsed_ns", total->most_elapsed_ns);
    add_known(out, "cpu_ns", total->cpu_ns);
    add_known(out, "other_cpu_ns", total->other_cpu_ns);
    pg_text_add(out, total->is_elapsed_estimate ? ", \"elapsed_estimated\": true" : "");
}

static void add_counted_calls(pg_text *out, int64_t calls, int64_t counted_calls) {
    if (counted_calls < calls) {
        pg_text_printf(out, ", \"counted_calls\": %" PRId64 ", \"estimated\": true", counted_calls);
    }
}

/* The members that a row and a total share. */
static void add_figures(pg_text *out, const pg_report *report, const pg_region *region,
                        const int64_t *figures, int64_t elapsed_ns, bool is_partial) {
    const char *path[PG_MAX_REGION_DEPTH];
    pg_region_path(region, path);
    pg_text_add(out, "\"region\": ");
    add_strings(out, path, region->depth);
    pg_text_printf(out, ", \"calls\": %" PRId64 ", \"wall_ns\": %" PRId64 ", \"counts\": {",
                   figures[PG_CALLS], figures[PG_WALL]);
    for (size_t i = 0; i < report->events.count; i++) {
        add_key(out, i, report->events.items[i]);
        pg_text_printf(out, "%" PRId64, figures[PG_FIRST_COUNT + i]);
    }
    for (size_t i = 0; i < report->work.count; i++) {
        pg_text_add(out, i ? "" : "}, \"work\": {");
        add_key(out, i, report->work.items[i]);
        pg_text_printf(out, "%" PRId64, figures[pg_first_work(report) + i]);
    }
    pg_text_add(out, "}, \"ratios\": {");
    for (size_t i = 0; i < report->ratio_count; i++) {
        add_key(out, i, report->ratios[i].name);
        pg_print_ratio(out, report, i, figures, elapsed_ns, "null");
    }
    pg_text_printf(out, "}, \"partial\": %s", boolean(is_partial));
}

static void add_spread(pg_text *out, const pg_total *total, size_t figure, pg_among among) {
    const pg_figure_total *seen = &total->figures[figure];
    papigen_spread spread = pg_spread(total, figure, among);
    pg_text_printf(out, "{\"min\": %" PRId64 ", \"mean\": ", spread.minimum);
    if (spread.mean > -1e15 && spread.mean < 1e15) {
        pg_text_number(out, spread.mean, MEAN_DIGITS);
    } else { /* A double would lose its last digits. */
        pg_text_printf(out, "%" PRId64, (int64_t)(seen->sum[among] / seen->members[among]));
    }
    pg_text_printf(out, ", \"max\": %" PRId64 "}", spread.maximum);
}

/* For a total, a level's parts are the least and the most of any row. */
static void add_parts(pg_text *out, const pg_report *report, const int64_t *figures,
                      const pg_total *total) {
    size_t written = 0;
    for (size_t i = 0; i < report->events.count; i++) {
        const pg_column *column = &report->columns[i];
        for (size_t part = 0; part < column->part_count; part++) {
            size_t figure = column->first_part + part;
            if (part == 0) {
                pg_text_add(out, written ? "]" : ", \"parts\": {");
                add_key(out, written++, report->events.items[i]);
            }
            int64_t value = !total || column->kind != PG_LEVEL ? figures[figure]
                            : part == 0 ? total->figures[figure].least[PG_THREADS]
                                        : total->figures[figure].most[PG_THREADS];
            pg_text_printf(out, "%s%" PRId64, part ? ", " : "[", value);
        }
    }
    pg_text_add(out, written ? "]}" : "");
}

static void add_columns(pg_text *out, const pg_report *report) {
    pg_text_add(out, " \"kinds\": {");
    for (size_t i = 0; i < report->events.count; i++) {
        const pg_column *column = &report->columns[i];
        add_key(out, i, report->events.items[i]);
        pg_text_printf(out, "{\"kind\": \"%s\", \"unit\": ", pg_kind_name(column->kind));
        pg_text_json(out, column->unit ? column->unit : "");
        if (column->domain != PG_UNKNOWN_DOMAIN) {
            pg_text_printf(out, ", \"domain\": \"%s\"", pg_domain_name(column->domain));
        }
        if (column->formula) {
            pg_text_printf(out, ", \"terms\": %zu, \"formula\": \"", column->part_count);
            pg_formula_print(column->formula, out);
            pg_text_add(out, "\"");
        }
        pg_text_add(out, "}");
    }
    pg_text_add(out, "},\n");
}

static void add_metrics(pg_text *out, const pg_report *report) {
    if (report->work.count > 0) {
        add_list(out, "work", &report->work);
    }
    size_t written = 0;
    for (size_t i = 0; i < report->ratio_count; i++) {
        if (!report->ratios[i].is_built_in) {
            pg_text_add(out, written ? "" : " \"metrics\": {");
            add_key(out, written++, report->ratios[i].name);
            pg_text_json(out, report->ratios[i].text);
        }
    }
    pg_text_add(out, written ? "},\n" : "");
}

static void add_recordings(pg_text *out, const pg_report *report) {
    static const char *const keys[PG_RECORDING_TEXTS] = {"host", "command",  "start", "job",
                                                         "run",  "launcher", "cpu"};
    static const char *const numbers[PG_RECORDING_NUMBERS] = {"process", "run_start_us", "end_us",
                                                              "cpu_ns", "uncounted_cpu_ns"};
    pg_text_add(out, " \"recordings\": [");
    for (size_t i = 0; i < report->recording_count; i++) {
        const pg_recording *recording = &report->recordings[i];
        pg_text_printf(out, "%s\n  {\"process\": %" PRId64, i ? "," : "",
                       recording->numbers[PG_PROCESS]);
        for (size_t text = 0; text < PG_RECORDING_TEXTS; text++) {
            add_key(out, 1, keys[text]);
            pg_text_json(out, recording->texts.items[text]);
        }
        for (size_t number = PG_PROCESS + 1; number < PG_RECORDING_NUMBERS; number++) {
            add_known(out, numbers[number], recording->numbers[number]);
        }
        pg_text_add(out, "}");
    }
    pg_text_add(out, "],\n");
}

static void add_spreads(pg_text *out, const pg_report *report, const pg_total *total,
                        pg_among among) {
    pg_text_printf(out, ", \"%s\": {\"members\": %" PRId64 ", \"calls\": ",
                   among == PG_THREADS ? "threads" : "ranks", total->members[among]);
    add_spread(out, total, PG_CALLS, among);
    pg_text_add(out, ", \"wall_ns\": ");
    add_spread(out, total, PG_WALL, among);
    pg_text_add(out, ", \"counts\": {");
    for (size_t i = 0; i < report->events.count; i++) {
        add_key(out, i, report->events.items[i]);
        add_spread(out, total, PG_FIRST_COUNT + i, among);
    }
    pg_text_add(out, "}}");
}

static void add_skipped(pg_text *out, const pg_report *report) {
    pg_text_add(out, " \"skipped\": [");
    for (size_t i = 0; i < report->skipped_events.count; i++) {
        pg_text_add(out, i ? ", {\"event\": " : "{\"event\": ");
        pg_text_json(out, report->skipped_events.items[i]);
        pg_text_add(out, ", \"reason\": ");
        pg_text_json(out, report->skipped_reasons.items[i]);
        pg_text_add(out, "}");
    }
    pg_text_add(out, "],\n");
}

void pg_report_json(const pg_report *report, pg_text *out) {
    pg_text_add(out, "{\"format\": 3,\n");
    add_list(out, "events", &report->events);
    add_columns(out, report);
    add_metrics(out, report);
    add_recordings(out, report);
    pg_text_printf(out, " \"multiplexed\": %s,\n", boolean(report->is_multiplexed));
    pg_text_printf(out, " \"simulated\": %s,\n", boolean(*report->model));
    if (*report->model) {
        pg_text_add(out, " \"model\": ");
        pg_text_json(out, report->model);
        pg_text_add(out, ",\n");
    }
    if (report->counts_processes) {
        pg_text_add(out, " \"scope\": \"process\",\n");
    }
    add_skipped(out, report);
    add_notes(out, report);
    add_sentences(out, "coverage", report, pg_report_coverage);
    add_sentences(out, "warnings", report, pg_report_warnings);
    add_list(out, "sources", &report->sources);
    pg_text_printf(out, " \"launched_ranks\": %d,\n \"rows\": [", report->launched_ranks);
    for (size_t i = 0; i < report->row_count; i++) {
        const pg_row *row = report->rows[i];
        pg_text_printf(out, "%s\n  {\"rank\": %d, \"thread\": %" PRId64 ", ", i ? "," : "",
                       row->rank, row->thread);
        if (report->recording_count > 1) {
            pg_text_printf(out, "\"recording\": %zu, ", row->recording);
        }
        add_figures(out, report, &row->total->region, row->figures, row->figures[PG_WALL],
                    row->is_partial);
        add_counted_calls(out, row->figures[PG_CALLS], pg_counted_calls(row));
        add_row_times(out, report, row);
        add_parts(out, report, row->figures, NULL);
        pg_text_add(out, "}");
    }
    pg_text_add(out, "],\n \"totals\": [");
    const char *separator = "";
    for (const pg_total *total = NULL; (total = pg_report_next(report, total)); separator = ",") {
        pg_text_printf(out, "%s\n  {", separator);
        add_figures(out, report, &total->region, total->sums, total->elapsed_ns, total->is_partial);
        add_counted_calls(out, total->sums[PG_CALLS], total->sums[PG_CALLS] - total->timed_calls);
        add_total_times(out, total);
        add_parts(out, report, total->sums, total);
        add_spreads(out, report, total, PG_THREADS);
        add_spreads(out, report, total, PG_RANKS);
        pg_text_add(out, "}");
    }
    pg_text_add(out, "]}\n");
}
