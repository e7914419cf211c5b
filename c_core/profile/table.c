/* The table of top functions. What the limit leaves out is still shown, as one row. */
#include "profile/entries.h"
#include "profile/formats.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FUNCTION_WIDTH = 40 };

static void add_row(pg_text *output, const pg_series *series, int64_t samples, const char *function,
                    const char *module) {
    /* In whole numbers, so that the locale cannot change the point. */
    int permille = (int)(1000.0 * (double)samples / (double)series->samples + 0.5);
    pg_text_printf(output, "%9" PRId64 "  %3d.%d%%  ", samples, permille / 10, permille % 10);
    size_t start = output->size;
    pg_text_printable(output, function);
    if (module[0]) {
        size_t width = output->size - start;
        pg_text_printf(output, "%*s  ", width < FUNCTION_WIDTH ? (int)(FUNCTION_WIDTH - width) : 0,
                       "");
        pg_text_printable(output, pg_module_name(module));
    }
    pg_text_add(output, "\n");
}

static void add_series(pg_text *output, const pg_series *series,
                       const papigen_profile_entry *entries, size_t count, size_t limit) {
    pg_text_printable(output, series->event);
    pg_text_printf(output, ": %" PRId64 " samples, one in every %" PRId64 "\n", series->samples,
                   series->period);
    pg_text_printf(output, "  samples   share  %-*s  module\n", FUNCTION_WIDTH, "function");
    size_t functions = 0;
    int64_t left_out = 0;
    for (const papigen_profile_entry *entry = entries; entry < entries + count; entry++) {
        if (!entry->module[0] || strcmp(entry->event, series->event) != 0) {
            continue;
        }
        if (++functions > limit) {
            left_out += entry->samples;
        } else {
            add_row(output, series, entry->samples,
                    entry->function[0] ? entry->function : "[unknown]", entry->module);
        }
    }
    if (functions > limit) {
        char label[40];
        snprintf(label, sizeof label, "[%zu more]", functions - limit);
        add_row(output, series, left_out, label, "");
    }
    if (series->unattributed > 0) {
        add_row(output, series, series->unattributed, PG_UNATTRIBUTED, "");
    }
}

void pg_profile_to_table(const pg_profile *profile, size_t limit, pg_text *output) {
    papigen_profile_entry *entries = NULL;
    size_t count = 0;
    if (pg_profile_entries(profile, PG_BY_FUNCTION, &entries, &count, "", NULL) != PAPI_OK) {
        output->failed = true;
        return;
    }
    for (size_t i = 0; i < profile->series_count; i++) {
        pg_text_add(output, i ? "\n" : "");
        add_series(output, &profile->series[i], entries, count, limit ? limit : SIZE_MAX);
    }
    for (size_t i = 0; i < profile->warning_count; i++) {
        pg_text_add(output, "warning: ");
        pg_text_printable(output, profile->warnings[i]);
        pg_text_add(output, "\n");
    }
    papigen_free(entries);
}
