#define _GNU_SOURCE
#include "counting/coverage.h"

#include <inttypes.h>

const char *pg_domain_name(pg_domain domain) {
    static const char *const names[PG_DOMAINS] = {"", "user", "kernel", "all", "mixed"};
    return names[domain];
}

pg_domain pg_event_domain(const pg_event *event, int set_domain) {
    bool in_user = true, in_kernel = true;
    for (size_t i = 0; i < event->term_count; i++) {
        const pg_event *term = event->terms[i];
        /* The software clocks run in every domain, and the scheduler's events have no user part. */
        bool is_clock = pg_is_software_clock(term->name);
        in_user &= is_clock || term->is_kernel_only || pg_counts_in_user(term, set_domain);
        in_kernel &= is_clock || pg_counts_in_kernel(term, set_domain);
    }
    return !pg_component(event->component)->is_cpu || pg_counts_sockets(event) ? PG_UNKNOWN_DOMAIN
           : !in_kernel                                                        ? PG_USER_DOMAIN
           : in_user                                                           ? PG_ALL_DOMAINS
                                                                               : PG_KERNEL_DOMAIN;
}

void pg_note_user_only(pg_text *lines, const char *const *events, size_t count) {
    for (size_t i = 0; i < count; i++) {
        pg_text_add(lines, i ? ", " : "Only user code was counted for ");
        pg_text_printable(lines, events[i]);
    }
    if (count > 0) {
        pg_text_add(lines, ". To count the kernel's share too, as in reading a file, add :k to a "
                           "native event or the kernel to the domain.\n");
    }
}

void pg_note_simulated(pg_text *lines, const char *model) {
    pg_text_add(lines, "The counts are simulated (");
    pg_text_printable(lines, model);
    pg_text_add(lines, "), and cover only user code. Any times are the simulator's.\n");
}

static void add_millions(pg_text *lines, int64_t count, const char *unit) {
    int64_t tenths = (count + 50000) / 100000;
    pg_text_printf(lines, "%" PRId64 ".%d%s", tenths / 10, (int)(tenths % 10), unit);
}

void pg_note_uncounted(pg_text *lines, int64_t counted_ns, int64_t family_ns, bool is_simulated,
                       const char *cure) {
    enum { LEAST_NS = 1000000, LEAST_PARTS = 10 };
    int64_t uncounted = family_ns - counted_ns;
    if (uncounted >= LEAST_NS && uncounted >= family_ns / LEAST_PARTS) {
        pg_text_add(lines, "Other threads and child processes were not counted, and ");
        pg_text_add(lines, is_simulated ? "ran " : "used ");
        add_millions(lines, uncounted, is_simulated ? "" : " ms");
        pg_text_add(lines, " of the ");
        add_millions(lines, family_ns, is_simulated ? " million instructions" : " ms of CPU time");
        pg_text_printf(lines, ". To count the whole process, use %s.\n", cure);
    }
}
