/* The end of a call, for events that are not plain counts. */
#include "recorder/recorder.h"

static size_t figures_of(const pg_recorder *recorder, const pg_event *event) {
    return event->term_count * pg_figures_of_term(recorder->is_multiplexed);
}

void pg_tally_check(pg_track *track, pg_tally *tally) {
    const pg_recorder *recorder = track->recorder;
    for (size_t i = 0, first = 0; i < recorder->event_count; i++) {
        const pg_event *event = recorder->events[i];
        size_t end = first + figures_of(recorder, event);
        for (; first < end; first++) {
            if (event->kind != PG_LEVEL && !event->may_fall &&
                *track->sources[first] < tally->figures[PG_FIRST_COUNT + first].start) {
                track->meter->trouble = (pg_trouble){PG_FELL, event, 0};
                track->meter->trouble_status = PAPI_EINVAL;
                for (pg_region *open = &tally->region; open->depth > 0;
                     open = pg_track_outer(track, open)) {
                    ((pg_tally *)open)->is_spoilt = true;
                }
            }
        }
    }
}

void pg_tally_note_levels(const pg_track *track, pg_tally *tally) {
    const pg_recorder *recorder = track->recorder;
    pg_figure *range = &tally->figures[PG_FIRST_COUNT + recorder->figure_count];
    for (size_t i = 0, first = 0; i < recorder->event_count; i++) {
        const pg_event *event = recorder->events[i];
        size_t count = figures_of(recorder, event);
        int64_t readings[PG_MAX_TERMS * PG_TIMED_FIGURES], value = 0;
        for (size_t each = 0; each < count && event->kind == PG_LEVEL; each++) {
            readings[each] = *track->sources[first + each];
            tally->figures[PG_FIRST_COUNT + first + each].sum = readings[each];
        }
        first += count;
        if (event->kind != PG_LEVEL) {
            continue;
        }
        if (pg_event_value(event, readings, recorder->is_multiplexed, &value, &(pg_trouble){0}) ==
            0) {
            bool is_first = !range[PG_IS_SEEN].sum;
            range[PG_LEAST].sum =
                is_first || value < range[PG_LEAST].sum ? value : range[PG_LEAST].sum;
            range[PG_MOST].sum =
                is_first || value > range[PG_MOST].sum ? value : range[PG_MOST].sum;
            range[PG_IS_SEEN].sum = true;
        }
        range += PG_LEVEL_FIGURES;
    }
}
