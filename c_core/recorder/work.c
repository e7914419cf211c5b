/* Users' own work counts, such as bytes and items. A call's work joins the sums along with its
 * counts, so that a metric never divides one by more of the other. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

#include "libpapi/session.h"

#include <inttypes.h>

int papigen_recorder_define_work(papigen_recorder recorder, const char *name,
                                 papigen_error *error) {
    const char *call = "define_work";
    PG_REQUIRE(name);
    pg_recorder *found;
    pg_lock();
    int status = pg_recorder_find(recorder, &found, call, error);
    for (const pg_track *track = status ? NULL : found->tracks; track && status == 0;
         track = track->next_of_recorder) {
        if (track->regions.count > 0) {
            status = pg_fail(error, PAPI_EISRUN, call, "Define work counts before any region.",
                             "a region of the recorder has already begun");
        }
    }
    status = status ? status : pg_report_define_work(found->outline, name, call, error);
    pg_leave();
    return status;
}

void pg_tally_settle_work(const pg_recorder *recorder, pg_tally *tally, bool counts) {
    for (size_t i = pg_tally_first_work(recorder); i < pg_tally_figures(recorder); i++) {
        tally->figures[i].sum += counts ? tally->figures[i].start : 0;
        tally->figures[i].start = 0;
    }
    tally->has_work = false;
}

static int add_work(const pg_recorder *recorder, pg_tally *open, const char *name, int64_t amount,
                    const char *call, papigen_error *error) {
    const pg_texts *work = &recorder->outline->work;
    size_t index = pg_texts_find(work, name);
    if (index == work->count) {
        return pg_fail(error, PAPI_EINVAL, call, "Define it before the first region.",
                       "the recorder has no work count \"%s\"", pg_show(name).text);
    }
    if (!open) {
        return pg_fail(error, PAPI_ENOTRUN, call, "Add work inside the region that did it.",
                       "\"%s\" cannot be added, because no region is open on this thread",
                       pg_show(name).text);
    }
    pg_figure *figure = &open->figures[pg_tally_first_work(recorder) + index];
    if (amount < 0 || amount > INT64_MAX - figure->start - figure->sum) {
        return pg_fail(error, PAPI_EINVAL, call, "Add an amount from 0 up, in a unit that fits.",
                       "%" PRId64 " for \"%s\" %s", amount, pg_show(name).text,
                       amount < 0 ? "is negative" : "would take its sum past 64 bits");
    }
    figure->start += amount;
    open->has_work = true;
    return 0;
}

/* For a recorder of the process, or a thread with no region open. */
static int add_under_lock(papigen_recorder handle, uint64_t caller, const char *name,
                          int64_t amount, papigen_error *error) {
    const char *call = "recorder_add";
    PG_REQUIRE(name);
    pg_recorder *recorder;
    pg_lock();
    int status = pg_recorder_find(handle, &recorder, call, error);
    if (status == 0) {
        pg_tally *open = recorder->process ? pg_process_innermost(recorder, caller) : NULL;
        status = add_work(recorder, open, name, amount, call, error);
    }
    pg_leave();
    return status;
}

int papigen_recorder_add_for(papigen_recorder recorder, int64_t caller, const char *name,
                             int64_t amount, papigen_error *error) {
    papigen_error why;
    int status = add_under_lock(recorder, (uint64_t)caller | PG_LIGHT_CALLER, name, amount, &why);
    return status == 0 ? 0 : pg_recorder_fail(recorder, &why, error);
}

int papigen_recorder_add(papigen_recorder recorder, const char *name, int64_t amount,
                         papigen_error *error) {
    papigen_error why;
    pg_meter *meter = pg_own_meter;
    bool is_tried = false;
    int status = 0;
    if (meter && name) {
        pg_slot *slot = pg_handle_hold(&pg_meters, meter->guard);
        const pg_track *track = pg_meter_track(meter, recorder);
        if ((is_tried = track && pg_track_is_open(track))) {
            status = add_work(track->recorder, (pg_tally *)track->innermost, name, amount,
                              "recorder_add", &why);
        }
        pg_handle_let_go(slot, meter->guard);
    }
    status = is_tried ? status : add_under_lock(recorder, pg_thread_serial(), name, amount, &why);
    return status == 0 ? 0 : pg_recorder_fail(recorder, &why, error);
}
