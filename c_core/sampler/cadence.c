#include "sampler/cadence.h"

#include <stdlib.h>
#include <sys/ioctl.h>

/* A beat has no sample when it finds the thread in the kernel, so a few may be skipped. */
enum { ENOUGH_ON_BEAT = 12, MOST_BEATS = 3 };
enum { TOLERANCE_NS = 60000, FIRST_LOOK_NS = 15000, SECOND_LOOK_NS = 100000 };

void pg_cadence_reset(pg_cadence *cadence) {
    cadence->on_beat = 0;
    cadence->is_quiet = cadence->has_just_changed = false;
}

static bool is_on_beat(const pg_cadence *cadence, int64_t time) {
    int64_t gap = time - cadence->beat, beats = (gap + cadence->period / 2) / cadence->period;
    return beats <= MOST_BEATS && llabs(gap - beats * cadence->period) <= TOLERANCE_NS;
}

/* Each counter goes on within its own period, so the samples stay as many as the time calls for. */
static void change_counters(pg_cadence *cadence, int64_t now) {
    cadence->is_quiet = !cadence->is_quiet;
    ioctl(cadence->is_quiet ? cadence->loud : cadence->quiet, PERF_EVENT_IOC_DISABLE, 0);
    ioctl(cadence->is_quiet ? cadence->quiet : cadence->loud, PERF_EVENT_IOC_ENABLE, 0);
    cadence->has_just_changed = true;
    cadence->beat = now;
}

int64_t pg_cadence_follow(pg_cadence *cadence, int64_t now) {
    if (!cadence->buffer) {
        return INT64_MAX;
    }
    int64_t latest = cadence->buffer->latest_sample;
    if (latest > cadence->beat) {
        bool keeps_beat = cadence->has_just_changed || is_on_beat(cadence, latest);
        cadence->on_beat = keeps_beat ? cadence->on_beat + 1 : 0;
        cadence->has_just_changed = false;
        cadence->beat = latest;
    } else if (now - cadence->beat > MOST_BEATS * cadence->period + SECOND_LOOK_NS) {
        cadence->on_beat = 0;
    }
    if (cadence->is_quiet != (cadence->on_beat >= ENOUGH_ON_BEAT)) {
        change_counters(cadence, now);
    }
    if (!cadence->is_quiet) {
        return INT64_MAX;
    }
    if (cadence->has_just_changed) {
        return now + cadence->period / 8; /* its beat is not known yet */
    }
    int64_t due = now - (now - cadence->beat) % cadence->period;
    if (due > cadence->beat && now < due + SECOND_LOOK_NS) {
        return due + SECOND_LOOK_NS;
    }
    return due + cadence->period + FIRST_LOOK_NS;
}
