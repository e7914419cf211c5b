/* Takes a report from a recorder while its threads go on counting. */
#define _GNU_SOURCE
#include "base/clocks.h"
#include "counting/values.h"
#include "events/kinds.h"
#include "libpapi/session.h"
#include "recorder/coverage.h"
#include "recorder/elapsed.h"
#include "recorder/lifetime.h"
#include "recorder/process.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

/* Copies a consistent snapshot of the sums, and returns whether they are partial. */
static bool copy_sums(pg_node *node, size_t count, int64_t *sums) {
    for (;; sched_yield()) {
        unsigned sequence = node->sequence;
        bool is_partial = node->is_open || node->is_partial;
        for (size_t i = 0; i < count; i++) {
            sums[i] = node->values[i].sum;
        }
        if (sequence % 2 == 0 && sequence == node->sequence) {
            return is_partial;
        }
    }
}

static pg_region *place_in_report(pg_report *report, const pg_region *region) {
    const char *path[PG_MAX_REGION_DEPTH];
    pg_region_path(region, path);
    pg_region *place = &report->regions.root;
    for (size_t i = 0; i < region->depth; i++) {
        place = pg_report_region(report, place, path[i]);
    }
    return place;
}

/* Turns a node's sums into a row. Each event is computed once, from the sums of its terms. */
static int evaluate(const pg_report *report, const pg_call_tree *tree, const int64_t *sums,
                    int64_t *row, pg_failure *failure) {
    const pg_recorder *recorder = tree->recorder;
    memset(row, 0, pg_all_figures(report) * sizeof *row);
    row[PG_CALLS] = sums[PG_CALLS];
    row[PG_WALL] = sums[PG_WALL];
    memcpy(&row[pg_first_work(report)], &sums[pg_node_first_work(recorder)],
           report->work.count * sizeof *row);
    sums += PG_FIRST_COUNT;
    const int64_t *range = &sums[recorder->raw_count];
    size_t width = pg_values_per_term(recorder->is_multiplexed);
    int status = PAPI_OK;
    /* A region whose first call is still open has no sums to compute events from. */
    bool has_counts = row[PG_WALL] > 0 && tree->tid != PG_TIMED_CALLS;
    for (size_t i = 0; i < recorder->event_count && has_counts && status == PAPI_OK; i++) {
        const pg_event *event = recorder->events[i];
        int64_t *parts = &row[report->columns[i].first_part];
        status = pg_event_value(event, sums, recorder->is_multiplexed, &row[PG_FIRST_COUNT + i],
                                failure);
        for (size_t term = 0; term < event->term_count && event->kind == PG_FORMULA && !status;
             term++) {
            status = pg_event_value(event->terms[term], &sums[term * width],
                                    recorder->is_multiplexed, &parts[term], failure);
        }
        if (event->kind == PG_LEVEL) {
            parts[0] = range[PG_MINIMUM];
            parts[1] = range[PG_MAXIMUM];
            range += PG_GAUGE_VALUES;
        }
        sums += event->term_count * width;
    }
    return status;
}

/* A row needs a value for every event. If one has none, the report gets a warning instead of the
 * row. */
static void note_left_out(pg_report *report, const pg_call_tree *tree, const pg_region *region,
                          const int64_t *row, const papigen_error *why) {
    pg_text subject = {0}, detail = {0};
    pg_add_region_path(&subject, region);
    pg_text_printf(&detail, "(%" PRId64 " call%s, %" PRId64 " ns) was left out, for %s: %s",
                   row[PG_CALLS], row[PG_CALLS] == 1 ? "" : "s", row[PG_WALL], why->event,
                   pg_reason_of(why).text);
    const char *texts[] = {"row_left_out", pg_text_string(&subject), pg_text_string(&detail), NULL};
    pg_report_add_note(report, texts, tree->tid);
    report->failed |= subject.failed || detail.failed;
    pg_text_free(&subject);
    pg_text_free(&detail);
}

static void note_uncounted(pg_report *report, const pg_region *region) {
    pg_text path = {0};
    pg_add_region_path(&path, region);
    pg_report_add_note(report,
                       (const char *[PG_NOTE_TEXTS]){"calls_uncounted", pg_text_string(&path)}, 0);
    report->failed |= path.failed;
    pg_text_free(&path);
}

/* The few calls that were counted may be the first ones, which cost far more than the rest. */
static void bound_clocks(const pg_report *report, const pg_recorder *recorder,
                         const pg_total *total, int64_t *row) {
    int64_t process_ns = report->recordings[0].numbers[PG_CPU_NS];
    for (size_t i = 0; i < recorder->event_count && process_ns >= 0; i++) {
        const pg_event *event = recorder->events[i];
        if (!event->formula && pg_is_software_clock(event->terms[0]->counted_name)) {
            int64_t left_ns = pg_most(process_ns - total->sums[PG_FIRST_COUNT + i], 0);
            row[PG_FIRST_COUNT + i] = pg_least(row[PG_FIRST_COUNT + i], left_ns);
        }
    }
}

static void report_tree(pg_report *report, const pg_call_tree *tree, int64_t *sums) {
    const pg_recorder *recorder = tree->recorder;
    int64_t row[PG_MAX_FIGURES + PG_MAX_REGION_EVENTS * PG_MAX_TERMS + PG_MAX_WORK];
    for (pg_region *region = pg_tree_next(&tree->regions.root); region;
         region = pg_tree_next(region)) {
        pg_node *node = (pg_node *)region;
        node->total = NULL;
        bool is_partial = copy_sums(node, pg_node_value_count(recorder), sums);
        /* A region that was open at a fork is reported by the parent, unless the child ends it too.
         */
        bool is_worth_a_row = is_partial && !node->is_inherited;
        if (!is_worth_a_row && sums[PG_CALLS] == 0 && sums[PG_WALL] == 0) {
            continue;
        }
        /* A forked child may end a region before it has counters, and then its gauges have no
         * value. */
        if (recorder->gauge_count > 0 && sums[PG_WALL] > 0 && node->is_inherited &&
            !sums[PG_FIRST_COUNT + recorder->raw_count + PG_IS_SEEN]) {
            continue;
        }
        pg_failure failure;
        int status = evaluate(report, tree, sums, row, &failure);
        pg_total *total = (pg_total *)place_in_report(report, region);
        pg_row_times times = pg_node_times(tree, node, row[PG_WALL]);
        if (!total) {
            return;
        }
        bool is_timed = tree->tid == PG_TIMED_CALLS && row[PG_CALLS] > 0;
        if (is_timed && pg_estimate_counts(report, total, row)) {
            bound_clocks(report, recorder, total, row);
        } else if (is_timed) {
            note_uncounted(report, region);
            is_partial = true;
        }
        if (status != PAPI_OK) {
            papigen_error why;
            pg_explain_failure(&failure, status, "", &why);
            note_left_out(report, tree, region, row, &why);
            total->lacks_row = true;
        } else if (pg_report_add(report, &total->region, report->author.rank, tree->tid, row,
                                 &times, is_partial)) {
            node->total = total;
        } else {
            pg_report_add_note(report, (const char *[PG_NOTE_TEXTS]){"row_too_large"}, 0);
        }
    }
}

int papigen_report_adopt(papigen_report report, bool multiplexed, int *rank, int64_t *run_start_ns,
                         papigen_error *error) {
    const char *call = "report_adopt";
    int status;
    pg_launch launch = {0};
    pg_report *found = pg_report_find(report, rank, &status, call, error);
    if (!found) {
        return status;
    }
    if ((status = pg_launch_find(&launch, call, error)) == 0) {
        char source[PG_SOURCE_SIZE];
        pg_name_source(source, launch.rank);
        int64_t numbers[PG_RECORDING_NUMBERS] = {[PG_END_US] = pg_clock_ns(CLOCK_REALTIME) / 1000,
                                                 [PG_CPU_NS] = -1,
                                                 [PG_UNCOUNTED_NS] = -1};
        pg_launch_report(found, &launch, source, numbers);
        *run_start_ns = 1000 * numbers[PG_RUN_START_US];
        found->is_multiplexed = multiplexed;
        *rank = launch.rank;
    }
    pg_leave();
    return status;
}

/* A program may change the default domain after some of its threads have their counters. */
static pg_domain domain_of(const pg_recorder *recorder, const pg_event *event) {
    if (!recorder->domain_of_any) {
        return pg_event_domain(event, pg_component(0)->default_domain);
    }
    pg_domain domain = pg_event_domain(event, recorder->domain_of_any);
    return domain == pg_event_domain(event, recorder->domain_of_all) ? domain : PG_MIXED_DOMAINS;
}

static void report_column(pg_report *report, size_t index, const pg_event *event) {
    pg_text unit = {0}, formula = {0};
    pg_add_unit(&unit, event);
    if (event->kind == PG_FORMULA) {
        pg_formula_print(event->formula, &formula);
    }
    report->failed |=
        unit.failed || !pg_report_describe(report, index, event->kind, pg_text_string(&unit),
                                           pg_text_string(&formula), event->term_count);
    pg_text_free(&unit);
    pg_text_free(&formula);
}

static void report_setup(pg_report *report, pg_recorder *recorder) {
    for (size_t i = 0; i < recorder->event_count; i++) {
        report_column(report, i, recorder->events[i]);
        report->columns[i].domain = domain_of(recorder, recorder->events[i]);
    }
    report->is_multiplexed = recorder->is_multiplexed;
    report->counts_processes = recorder->counts_process;
    int64_t numbers[PG_RECORDING_NUMBERS];
    pg_coverage_find(recorder, numbers);
    pg_launch_report(report, &recorder->launch, recorder->source, numbers);
    if (recorder->counts_process && pg_process_has_overlap(recorder)) {
        pg_report_add_note(report, (const char *[PG_NOTE_TEXTS]){"regions_overlap"}, 0);
    }
    const pg_report *empty_report = recorder->empty_report;
    pg_report_copy_metrics(report, empty_report);
    for (size_t i = 0; i < empty_report->skipped_events.count; i++) {
        pg_report_add_text(report, &report->skipped_events, empty_report->skipped_events.items[i]);
        pg_report_add_text(report, &report->skipped_reasons,
                           empty_report->skipped_reasons.items[i]);
    }
    if (recorder->failures > 0) {
        const char *calls = empty_report->work.count ? "begin, end or add to" : "begin or end";
        const char *texts[] = {"calls_failed", calls, pg_text_string(&recorder->first_failure),
                               NULL};
        pg_report_add_note(report, texts, (int64_t)recorder->failures);
    }
}

static void report_trees(pg_report *report, const pg_call_tree *trees, int64_t *sums) {
    const pg_call_tree *timed = NULL;
    for (const pg_call_tree *tree = trees; tree && !report->failed; tree = tree->next_of_recorder) {
        if (tree->tid == PG_TIMED_CALLS) {
            timed = tree;
        } else {
            report_tree(report, tree, sums);
        }
    }
    if (timed && !report->failed) {
        pg_gather_counted_calls(report);
        report_tree(report, timed, sums);
    }
    if (!report->failed) {
        pg_share_elapsed_time(report, trees);
    }
    /* If a region lacks a row, mark its other rows as partial, because only rows are read back from
     * a file. */
    for (size_t i = 0; i < report->row_count; i++) {
        report->rows[i]->is_partial |= report->rows[i]->total->lacks_row;
    }
}

static pg_report *make_report(pg_recorder *recorder, bool resets) {
    const pg_texts *events = &recorder->empty_report->events;
    pg_report *report =
        pg_report_new((const char *const *)events->items, events->count, pg_simulated_model());
    int64_t *sums = calloc(pg_node_value_count(recorder), sizeof *sums);
    if (report && (!sums || recorder->empty_report->failed)) {
        report->failed = true;
    }
    pg_call_tree *taken = NULL;
    if (report && !report->failed) {
        report_setup(report, recorder);
        report->failed = report->failed || (resets && !pg_recorder_hand_over(recorder, &taken));
        report_trees(report, resets ? taken : recorder->trees, sums);
    }
    for (pg_call_tree *next = NULL; taken; taken = next) {
        next = taken->next_of_recorder;
        pg_call_tree_free(taken);
    }
    free(sums);
    return report;
}

static int give_report(papigen_recorder recorder, bool resets, papigen_report *report,
                       const char *call, papigen_error *error) {
    PG_REQUIRE(report);
    pg_recorder *found;
    /* Looking up units needs libpapi, which must know this thread. A recorder with no events has no
     * units, so the lock is enough if PAPI cannot start. */
    if (pg_enter(call, NULL) != PAPI_OK) {
        pg_lock();
    }
    int status = pg_recorder_find(recorder, &found, call, error);
    if (status == 0) {
        status = pg_report_publish(make_report(found, resets), report, call, error);
    }
    pg_leave();
    return status;
}

int papigen_recorder_report(papigen_recorder recorder, papigen_report *report,
                            papigen_error *error) {
    return give_report(recorder, false, report, "recorder_report", error);
}

int papigen_recorder_take(papigen_recorder recorder, papigen_report *report, papigen_error *error) {
    return give_report(recorder, true, report, "recorder_take", error);
}
