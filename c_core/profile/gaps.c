#include "profile/gaps.h"

static double unattributed_ns(const pg_profile *profile, pg_id series) {
    int64_t samples = 0;
    for (size_t i = 0; i < profile->call_count; i++) {
        const pg_call *call = &profile->calls[i];
        const pg_frame *frame = &profile->frames[call->frame];
        if (call->series == series && call->caller == PG_NONE && frame->module == PG_NONE &&
            !frame->function) {
            samples += call->samples;
        }
    }
    return (double)(samples * profile->series[series].period);
}

static void explain(pg_profile *profile, pg_id id) {
    const pg_series *series = &profile->series[id];
    pg_text causes = {0};
    double missing = 0, whole = 0;
    for (size_t i = 0; i < profile->gap_count; i++) {
        const pg_gap *gap = &profile->gaps[i];
        if (gap->series == id) {
            missing += (double)gap->missing_ns;
            whole += (double)gap->whole_ns;
        }
        if (gap->series == id && gap->cause) {
            pg_text_printf(&causes, ", %sbecause %s", causes.size ? "and " : "", gap->cause);
        }
    }
    bool is_clock = whole == 0;
    if (is_clock) {
        missing = unattributed_ns(profile, id);
        whole = (double)(series->samples * series->period);
    }
    if (causes.size && whole > 0) {
        bool is_small = missing < whole / 100;
        pg_profile_warn(profile,
                        "%s has no samples for %s%.0f%% of the time (%.0f of %.0f ms)%s%s.",
                        series->event, is_small ? "under " : "",
                        is_small ? 1 : 100 * missing / whole, missing / 1e6, whole / 1e6,
                        is_clock ? ", which is [unattributed]" : "", pg_text_string(&causes));
    }
    pg_text_free(&causes);
}

void pg_profile_explain_gaps(pg_profile *profile) {
    for (pg_id id = 0; id < profile->series_count; id++) {
        explain(profile, id);
    }
}
