#define _GNU_SOURCE
#include "counting/coverage.h"

#include <inttypes.h>

/* The software clocks include kernel time in any domain. */
static bool leaves_out_kernel(const pg_event *event, int domain) {
    bool leaves_out = false;
    for (size_t i = 0; i < event->term_count; i++) {
        const pg_event *term = event->terms[i];
        leaves_out |= !pg_counts_in_kernel(term, domain) && !pg_is_software_clock(term->name);
    }
    return leaves_out && pg_component(event->component)->is_cpu;
}

void pg_note_user_only(pg_text *lines, const pg_event *const *events, size_t count, int domain) {
    size_t named = 0;
    for (size_t i = 0; i < count; i++) {
        if (leaves_out_kernel(events[i], domain)) {
            pg_text_add(lines, named++ ? ", " : "Only user code was counted for ");
            pg_text_printable(lines, events[i]->name);
        }
    }
    if (named) {
        pg_text_add(lines, ". To count the kernel's share too, as in reading a file, add :k to a "
                           "native event or the kernel to the domain.\n");
    }
}

static void add_milliseconds(pg_text *lines, int64_t ns) {
    int64_t tenths = (ns + 50000) / 100000;
    pg_text_printf(lines, "%" PRId64 ".%d ms", tenths / 10, (int)(tenths % 10));
}

void pg_note_uncounted(pg_text *lines, int64_t counted_ns, int64_t family_ns, const char *cure) {
    enum { LEAST_NS = 1000000, LEAST_PARTS = 10 };
    int64_t uncounted = family_ns - counted_ns;
    if (uncounted >= LEAST_NS && uncounted >= family_ns / LEAST_PARTS) {
        pg_text_add(lines, "Other threads and child processes were not counted, and used ");
        add_milliseconds(lines, uncounted);
        pg_text_add(lines, " of the ");
        add_milliseconds(lines, family_ns);
        pg_text_printf(lines, " of CPU time. To count the whole process, use %s.\n", cure);
    }
}
