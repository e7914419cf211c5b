/* A thread's running counters. Counters are few, and libpapi runs one set for each thread and
 * component, so the meter counts the events of all the recorders that the thread uses together. */
#include "recorder/recorder.h"

#include "libpapi/session.h"

#include <stdlib.h>

_Thread_local pg_meter *pg_own_meter;
pg_handles pg_meters;

enum { MOST_EVENTS = 2 * PG_MAX_REGION_EVENTS };

typedef struct event_list {
    const pg_event *events[MOST_EVENTS];
    size_t count;
} event_list;

pg_meter *pg_meter_own(void) {
    if (!pg_own_meter) {
        pg_meter *meter = calloc(1, sizeof *meter);
        if (meter && (meter->guard = pg_handle_new(&pg_meters, meter))) {
            pg_own_meter = meter;
        } else {
            free(meter);
        }
    }
    return pg_own_meter;
}

void pg_meter_release(pg_meter *meter) {
    while (meter->sets) {
        pg_meter_set *set = meter->sets;
        meter->sets = set->next;
        pg_counters_release(&set->counters);
        free(set);
    }
    meter->must_rest = false;
    meter->is_running = false;
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        track->is_served = false;
    }
}

void pg_meter_free(pg_meter *meter) {
    pg_meter_release(meter);
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        track->meter = NULL;
    }
    free(pg_handle_remove(&pg_meters, meter->guard));
}

void pg_meter_drop(pg_track *track) {
    pg_meter *meter = track->meter;
    if (!meter) {
        return;
    }
    pg_slot *slot = pg_handle_hold(&pg_meters, meter->guard);
    pg_track **link = &meter->tracks;
    while (*link != track) {
        link = &(*link)->next_of_meter;
    }
    *link = track->next_of_meter;
    pg_handle_let_go(slot, meter->guard);
    /* With no track, its thread cannot reach the counters without the lock. */
    if (!meter->tracks) {
        pg_meter_release(meter);
    }
}

static const pg_track *find_open(const pg_meter *meter) {
    const pg_track *track = meter->tracks;
    while (track && !pg_track_is_open(track)) {
        track = track->next_of_meter;
    }
    return track;
}

void pg_meter_yield(void) {
    pg_meter *meter = pg_own_meter;
    if (!meter || !meter->is_running || find_open(meter)) {
        return;
    }
    bool must_go = false;
    for (pg_meter_set *set = meter->sets; set; set = set->next) {
        pg_counters_stop(&set->counters, set->counters.figures);
        must_go |= pg_counters_must_go(&set->counters);
    }
    meter->is_running = false;
    if (must_go) {
        pg_meter_release(meter);
    }
}

void pg_meter_rest(void) {
    pg_meter *meter = pg_own_meter;
    if (meter && meter->must_rest && !find_open(meter)) {
        pg_meter_release(meter);
    }
}

/* The calling thread's own meter may be the one that is being built. */
static bool release_if_idle(uint64_t guard) {
    pg_slot *slot = pg_handle_try(&pg_meters, guard);
    if (!slot) {
        return false;
    }
    pg_meter *meter = pg_slot_object(slot);
    bool is_idle = !find_open(meter) && (meter != pg_own_meter || meter->is_running);
    if (is_idle) {
        pg_meter_release(meter);
    }
    pg_handle_let_go(slot, guard);
    return is_idle;
}

void pg_meter_recover(pg_meter *meter, pg_counters *failed, int status) {
    meter->trouble = failed->trouble;
    meter->trouble_status = status;
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        for (pg_region *open = track->innermost; open->depth > 0;
             open = pg_track_outer(track, open)) {
            ((pg_tally *)open)->is_spoilt = true;
        }
    }
    /* Only new counters bring libpapi's back, or shed another recorder's event that falls short. */
    if (failed->engine != &pg_kernel_engine || failed->trouble.kind == PG_PARTIAL ||
        pg_counters_reset(failed, false) != PAPI_OK) {
        meter->must_rest = true;
        for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
            track->is_served = false;
        }
    }
}

bool pg_share_a_set(const pg_event *one, const pg_event *other) {
    return one->component == other->component && pg_kernel_counts(one) == pg_kernel_counts(other);
}

static bool are_the_same(const pg_event *one, const pg_event *other) {
    return one->code == other->code && pg_events_are_alike(one, other);
}

/* Points at an event's figures in the meter's sets. Gives false if they lack it. */
static bool find_sources(const pg_meter *meter, const pg_event *event, bool multiplex,
                         const int64_t **sources) {
    size_t width = pg_figures_of_term(multiplex);
    for (const pg_meter_set *set = meter->sets; set; set = set->next) {
        const size_t *place = set->counters.places;
        size_t index = 0;
        for (; index < set->plan.count && !are_the_same(set->events[index], event); index++) {
            place += set->events[index]->term_count;
        }
        if (index < set->plan.count && set->plan.multiplex == multiplex) {
            for (size_t i = 0; i < event->term_count * width; i++) {
                sources[i] = &set->counters.figures[place[i / width] * width + i % width];
            }
            return true;
        }
    }
    return false;
}

static void connect_track(pg_track *track) {
    const pg_recorder *recorder = track->recorder;
    const int64_t **sources = track->sources;
    track->is_served = true;
    for (size_t i = 0; i < recorder->event_count && track->is_served; i++) {
        const pg_event *event = recorder->events[i];
        track->is_served = find_sources(track->meter, event, recorder->is_multiplexed, sources);
        sources += event->term_count * pg_figures_of_term(recorder->is_multiplexed);
    }
}

/* Such an event fails on the other kinds of core, and the whole meter with it. */
static bool needs_one_kind(const pg_track *track) {
    bool needs = false;
    for (size_t i = 0; i < track->recorder->event_count; i++) {
        needs |= track->recorder->events[i]->only_kind != NULL;
    }
    return needs;
}

static int start(pg_meter *meter, const char *call, papigen_error *error) {
    for (pg_meter_set *set = meter->sets; set; set = set->next) {
        int status = pg_counters_prepare(&set->counters, &set->plan, call, error);
        status = status ? status : pg_counters_start(&set->counters, call, error);
        if (status != 0) {
            pg_meter_release(meter);
            return status;
        }
        meter->must_rest |= pg_counters_must_go(&set->counters);
    }
    meter->is_running = true;
    bool has_one_kind = false;
    for (const pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        has_one_kind |= track->is_served && needs_one_kind(track);
    }
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        if (track->is_served || !has_one_kind) {
            connect_track(track);
        }
    }
    return 0;
}

/* Adds the events that the list lacks. Gives false if it is full. */
static bool include(event_list *list, const pg_recorder *recorder) {
    for (size_t i = 0; i < recorder->event_count; i++) {
        size_t place = 0;
        while (place < list->count && !are_the_same(list->events[place], recorder->events[i])) {
            place++;
        }
        if (place == MOST_EVENTS) {
            return false;
        }
        if (place == list->count) {
            list->events[list->count++] = recorder->events[i];
        }
    }
    return true;
}

/* Plans sets for the events, and empties the list. Gives false when out of memory. */
static bool plan_sets(pg_meter *meter, event_list *list, bool multiplex) {
    while (list->count > 0) {
        pg_meter_set *set = calloc(1, sizeof *set + list->count * sizeof(const pg_event *));
        if (!set) {
            return false;
        }
        set->counters.release_if_idle = release_if_idle;
        set->counters.owner = meter->guard;
        set->plan = (pg_plan){.events = set->events, .multiplex = multiplex};
        size_t left = 0;
        for (size_t i = 0; i < list->count; i++) {
            const pg_event *event = list->events[i];
            bool belongs = i == 0 || pg_share_a_set(set->events[0], event);
            *(belongs ? &set->events[set->plan.count++] : &list->events[left++]) = event;
        }
        list->count = left;
        set->next = meter->sets;
        meter->sets = set;
    }
    return true;
}

static bool is_easy(const pg_track *track) {
    return !track->recorder->is_multiplexed && !needs_one_kind(track);
}

/* Starts new counters for this track, for those with open regions, and perhaps for idle ones. */
static int rebuild(pg_meter *meter, const pg_track *wanted, bool with_idle, const char *call,
                   papigen_error *error) {
    event_list lists[2] = {0}; /* exact, and multiplexed */
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        bool multiplex = track->recorder->is_multiplexed;
        bool is_wanted = track == wanted || pg_track_is_open(track) ||
                         (with_idle && is_easy(track) && is_easy(wanted));
        track->is_served = is_wanted;
        if (is_wanted && !include(&lists[multiplex], track->recorder)) {
            pg_meter_release(meter);
            return pg_fail(error, PAPI_ECOUNT, call, "End the other recorder's regions first.",
                           "the recorders on this thread need over %d events", MOST_EVENTS);
        }
    }
    if (!plan_sets(meter, &lists[true], true) || !plan_sets(meter, &lists[false], false)) {
        pg_meter_release(meter);
        return pg_fail_memory(error, call);
    }
    return start(meter, call, error);
}

static void mark_open_regions_partial(pg_meter *meter) {
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        for (pg_region *open = track->innermost; open->depth > 0;
             open = pg_track_outer(track, open)) {
            ((pg_tally *)open)->is_partial = true;
        }
    }
}

/* New counters start from zero, so each open call's start moves back by what it has counted. */
static void carry_open_regions(pg_meter *meter) {
    if (!meter->is_running || !pg_meter_read(meter)) {
        return;
    }
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        size_t count = track->is_served ? track->recorder->figure_count : 0;
        for (pg_region *open = track->innermost; open->depth > 0;
             open = pg_track_outer(track, open)) {
            pg_figure *figures = &((pg_tally *)open)->figures[PG_FIRST_COUNT];
            for (size_t i = 0; i < count; i++) {
                figures[i].start -= *track->sources[i];
            }
        }
    }
}

int pg_meter_serve(pg_meter *meter, pg_track *track, const char *call, papigen_error *error) {
    if (track->is_served && (meter->is_running || start(meter, call, NULL) == 0)) {
        return 0;
    }
    const pg_track *open = find_open(meter);
    if (open) {
        carry_open_regions(meter);
    }
    pg_meter_release(meter);
    /* Serving the idle recorders too saves a rebuild each time that the thread goes back to one. */
    bool is_alone = !meter->tracks->next_of_meter;
    if (!is_alone && rebuild(meter, track, true, call, NULL) == 0) {
        return 0;
    }
    int status = rebuild(meter, track, false, call, error);
    if (status != 0 && open && rebuild(meter, open, false, call, NULL) != 0) {
        mark_open_regions_partial(meter);
    }
    return status;
}
