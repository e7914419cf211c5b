/* A thread's running counters. PAPI runs one set for each thread and component, so the meter counts
 * the events of all the recorders that the thread uses, in one set for each component. */
#include "recorder/recorder.h"

#include "libpapi/session.h"

#include <stdlib.h>

_Thread_local pg_meter *pg_own_meter;
pg_handles pg_meters;

typedef struct event_list {
    const pg_event *events[PG_MAX_REGION_EVENTS];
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

static void release(pg_meter *meter) {
    while (meter->set_count > 0) {
        pg_counters_release(&meter->sets[--meter->set_count].counters);
    }
    meter->is_running = false;
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        track->is_served = false;
    }
}

void pg_meter_free(pg_meter *meter) {
    release(meter);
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
        release(meter);
    }
}

static const pg_track *find_open(const pg_meter *meter) {
    const pg_track *track = meter->tracks;
    while (track && !pg_track_is_open(track)) {
        track = track->next_of_meter;
    }
    return track;
}

static void stop_sets(pg_meter *meter, size_t count) {
    for (size_t i = 0; i < count; i++) {
        pg_counters_stop(&meter->sets[i].counters, NULL);
    }
    meter->is_running = false;
}

void pg_meter_yield(void) {
    pg_meter *meter = pg_own_meter;
    if (meter && meter->is_running && !find_open(meter)) {
        stop_sets(meter, meter->set_count);
    }
}

static int start(pg_meter *meter, const char *call, papigen_error *error) {
    pg_yield_counters();
    for (size_t i = 0; i < meter->set_count; i++) {
        int status = pg_counters_start(&meter->sets[i].counters, call, error);
        if (status != 0) {
            stop_sets(meter, i);
            return status;
        }
    }
    meter->is_running = true;
    return 0;
}

static size_t place_of(const event_list *list, const pg_event *event) {
    size_t place = 0;
    while (place < list->count && list->events[place] != event) {
        place++;
    }
    return place;
}

/* Adds the events that the list lacks, keeping each component's together. False if it is full. */
static bool include(event_list *list, const pg_recorder *recorder) {
    for (size_t i = 0; i < recorder->event_count; i++) {
        const pg_event *event = recorder->events[i];
        if (place_of(list, event) < list->count) {
            continue;
        }
        if (list->count == PG_MAX_REGION_EVENTS) {
            return false;
        }
        size_t place = list->count++;
        for (; place > 0 && list->events[place - 1]->component > event->component; place--) {
            list->events[place] = list->events[place - 1];
        }
        list->events[place] = event;
    }
    return true;
}

static int build_sets(pg_meter *meter, const event_list *list, bool multiplex, const char *call,
                      papigen_error *error) {
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        while (end < list->count &&
               list->events[end]->component == list->events[first]->component) {
            end++;
        }
        if (meter->set_count == PG_MAX_METER_SETS) {
            return pg_fail(error, PAPI_ECOUNT, call, "Use several runs.",
                           "a thread counts at most %d components", PG_MAX_METER_SETS);
        }
        struct pg_meter_set *set = &meter->sets[meter->set_count++];
        pg_plan plan = {
            .events = &list->events[first], .count = end - first, .multiplex = multiplex};
        set->first_place = first;
        int status = pg_counters_build(&set->counters, &plan, call, error);
        if (status != 0) {
            return status;
        }
    }
    return 0;
}

static void assign_places(pg_track *track, const event_list *list) {
    track->is_served = true;
    for (size_t i = 0; i < track->recorder->event_count; i++) {
        size_t place = place_of(list, track->recorder->events[i]);
        track->places[i] = (uint8_t)place;
        track->is_served &= place < list->count;
    }
}

/* Starts new counters for this track, for those with open regions, and perhaps for idle ones. */
static int rebuild(pg_meter *meter, const pg_track *wanted, bool with_idle, const char *call,
                   papigen_error *error) {
    bool multiplex = wanted->recorder->is_multiplexed;
    event_list list = {0};
    for (const pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        bool is_wanted = track == wanted || pg_track_is_open(track) ||
                         (with_idle && track->recorder->is_multiplexed == multiplex);
        if (is_wanted && !include(&list, track->recorder)) {
            return pg_fail(error, PAPI_ECOUNT, call, "End the other recorder's regions first.",
                           "the recorders on this thread need over %d events",
                           PG_MAX_REGION_EVENTS);
        }
    }
    int status = build_sets(meter, &list, multiplex, call, error);
    if (status != 0 || (status = start(meter, call, error)) != 0) {
        release(meter);
        return status;
    }
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        if (track->recorder->is_multiplexed == multiplex) {
            assign_places(track, &list);
        }
    }
    return 0;
}

static void mark_open_regions_partial(pg_meter *meter) {
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        for (pg_region *open = track->innermost; open->depth > 0; open = open->parent) {
            ((pg_tally *)open)->is_partial = true;
        }
    }
}

/* New counters start from zero, so each open call's start moves back by what it has counted. */
static int carry_open_regions(pg_meter *meter, const char *call, papigen_error *error) {
    int status = meter->is_running ? pg_meter_read(meter) : PAPI_OK;
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
        size_t count = meter->is_running && track->is_served ? track->recorder->event_count : 0;
        for (pg_region *open = track->innermost; open->depth > 0; open = open->parent) {
            pg_figure *counts = &((pg_tally *)open)->figures[PG_FIRST_COUNT];
            for (size_t i = 0; i < count; i++) {
                counts[i].start -= meter->readings[track->places[i]];
            }
        }
    }
    return 0;
}

int pg_meter_serve(pg_meter *meter, pg_track *track, const char *call, papigen_error *error) {
    if (track->is_served) {
        return meter->is_running ? 0 : start(meter, call, error);
    }
    const pg_track *open = find_open(meter);
    if (open && open->recorder->is_multiplexed != track->recorder->is_multiplexed) {
        return pg_fail(error, PAPI_ECNFLCT, call, "Multiplex both recorders, or neither.",
                       "another recorder has a region open on this thread, and only one of the "
                       "two is multiplexed");
    }
    int status = open ? carry_open_regions(meter, call, error) : 0;
    if (status != 0) {
        return status;
    }
    release(meter);
    /* Serving the idle recorders too saves a rebuild each time that the thread goes back to one. */
    bool is_alone = !meter->tracks->next_of_meter;
    if (!is_alone && rebuild(meter, track, true, call, NULL) == 0) {
        return 0;
    }
    status = rebuild(meter, track, false, call, error);
    if (status != 0 && open && rebuild(meter, open, false, call, NULL) != 0) {
        mark_open_regions_partial(meter);
    }
    return status;
}
