#include "recorder/gauges.h"

#include "counting/values.h"

void pg_update_gauges(const pg_call_tree *tree, pg_node *node) {
    const pg_recorder *recorder = tree->recorder;
    pg_accumulator *range = &node->values[PG_FIRST_COUNT + recorder->raw_count];
    for (size_t i = 0, first = 0; i < recorder->event_count; i++) {
        const pg_event *event = recorder->events[i];
        size_t count = event->term_count * pg_values_per_term(recorder->is_multiplexed);
        int64_t readings[PG_MAX_TERMS * PG_MULTIPLEXED_VALUES], value = 0;
        for (size_t each = 0; each < count && event->kind == PG_LEVEL; each++) {
            readings[each] = *tree->readings[first + each];
            node->values[PG_FIRST_COUNT + first + each].sum = readings[each];
        }
        first += count;
        if (event->kind != PG_LEVEL) {
            continue;
        }
        if (pg_event_value(event, readings, recorder->is_multiplexed, &value, &(pg_failure){0}) ==
            0) {
            pg_gauge_see(range, value);
        }
        range += PG_GAUGE_VALUES;
    }
}
