/* The internal calls with which Python builds a report, from files or from runs of `papi stat`.
 * Python has checked the files, and never passes NULL. */
#include "report/report.h"

#include <string.h>

static int fail_unsound(const char *what, const char *call, papigen_error *error) {
    return pg_fail(error, PAPI_EINVAL, call, "Leave it out.", "%s is unsound", what);
}

int papigen_report_new(const char *const *events, size_t events_count, const char *model,
                       papigen_report *report, papigen_error *error) {
    const char *call = "report_new";
    if (events_count > PG_MAX_REGION_EVENTS) {
        return pg_fail(error, PAPI_EINVAL, call, "Give fewer.", "a report holds at most %d events",
                       PG_MAX_REGION_EVENTS);
    }
    pg_lock();
    int status = pg_report_publish(pg_report_new(events, events_count, model), report, call, error);
    pg_leave();
    return status;
}

int papigen_report_describe(papigen_report report, const char *kind, const char *unit,
                            const char *formula, int term_count, papigen_error *error) {
    const char *call = "report_describe";
    int status;
    pg_report *found = pg_report_lock(report, &status, call, error);
    if (!found) {
        return status;
    }
    size_t event = 0;
    while (event < found->events.count && found->columns[event].unit) {
        event++;
    }
    pg_kind known = 0;
    while (known < PG_KINDS && strcmp(pg_kind_name(known), kind) != 0) {
        known++;
    }
    if (event == found->events.count || found->regions.count > 0 || known == PG_KINDS ||
        !pg_report_describe(found, event, known, unit, formula, (size_t)term_count)) {
        status = pg_fail(error, PAPI_EINVAL, call, "Leave it out.",
                         "the kind or the formula of event %zu is unsound", event + 1);
    }
    pg_leave();
    return status;
}

int papigen_report_cover(papigen_report report, bool counts_processes, const char *const *domains,
                         size_t domains_count, papigen_error *error) {
    int status;
    pg_report *found = pg_report_lock(report, &status, "report_cover", error);
    if (found) {
        found->counts_processes = counts_processes;
        found->is_summed = false;
        for (size_t i = 0; i < domains_count && i < found->events.count; i++) {
            for (pg_domain domain = 0; domain < PG_DOMAINS; domain++) {
                if (strcmp(pg_domain_name(domain), domains[i]) == 0) {
                    found->columns[i].domain = domain;
                }
            }
        }
        pg_leave();
    }
    return status;
}

int papigen_report_add_source(papigen_report report, const char *source, int launched_ranks,
                              bool multiplexed, papigen_error *error) {
    int status;
    pg_report *found = pg_report_lock(report, &status, "report_add_source", error);
    if (found) {
        pg_report_add_text(found, &found->sources, source);
        found->is_multiplexed |= multiplexed;
        found->launched_ranks = (int)pg_most(found->launched_ranks, launched_ranks);
        pg_leave();
    }
    return status;
}

int papigen_report_add_recording(papigen_report report, const char *const *texts,
                                 size_t texts_count, const int64_t *numbers, size_t numbers_count,
                                 papigen_error *error) {
    const char *call = "report_add_recording";
    if (texts_count != PG_RECORDING_TEXTS || numbers_count != PG_RECORDING_NUMBERS) {
        return fail_unsound("the recording", call, error);
    }
    int status;
    pg_report *found = pg_report_lock(report, &status, call, error);
    if (found) {
        pg_report_add_recording(found, texts, numbers);
        pg_leave();
    }
    return status;
}

int papigen_report_add_skipped(papigen_report report, const char *name, const char *reason,
                               papigen_error *error) {
    int status;
    pg_report *found = pg_report_lock(report, &status, "report_add_skipped", error);
    if (found) {
        pg_report_add_text(found, &found->skipped_events, name);
        pg_report_add_text(found, &found->skipped_reasons, reason);
        pg_leave();
    }
    return status;
}

int papigen_report_add_note(papigen_report report, const char *code, const char *subject,
                            int64_t number, const char *detail, const char *file,
                            papigen_error *error) {
    int status;
    pg_report *found = pg_report_lock(report, &status, "report_add_note", error);
    if (found) {
        pg_report_add_note(found, (const char *[]){code, subject, detail, file}, number);
        pg_leave();
    }
    return status;
}

/* A file's times count from the start of the recording's run. */
static pg_row_times times_of(const pg_report *report, const int64_t *given) {
    int64_t start_ns = pg_run_start_ns(report, report->recording_count - 1);
    return (pg_row_times){
        start_ns + given[0], start_ns + given[1], given[2], given[3], given[4], given[5], given[6]};
}

int papigen_report_add_row(papigen_report report, int rank, int64_t thread,
                           const char *const *region, size_t region_count, const int64_t *figures,
                           size_t figures_count, const int64_t *times, size_t times_count,
                           bool is_partial, papigen_error *error) {
    enum { TIMES = 7 };
    const char *call = "report_add_row";
    int status;
    pg_report *found = pg_report_lock(report, &status, call, error);
    if (!found) {
        return status;
    }
    if (region_count == 0 || region_count > PG_MAX_REGION_DEPTH || found->recording_count == 0 ||
        figures_count != pg_all_figures(found) || times_count != TIMES) {
        status = fail_unsound("the row", call, error);
    } else {
        pg_region *inner = &found->regions.root;
        for (size_t i = 0; i < region_count; i++) {
            inner = pg_report_region(found, inner, region[i]);
        }
        pg_row_times own = times_of(found, times);
        if (!pg_report_add(found, inner, rank, thread, figures, &own, is_partial)) {
            status = pg_fail(error, PAPI_EINVAL, call, "Merge fewer reports.",
                             "the region's totals would not fit in 64 bits");
        }
    }
    pg_leave();
    return status;
}
