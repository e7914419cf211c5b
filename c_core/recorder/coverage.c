/* What a recorder's counts leave out: other threads' work outside their regions. The thread that
 * made the recorder is taken as counted, since its program chose what to put in its regions. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

#include "base/clocks.h"
#include "base/family.h"
#include "counting/coverage.h"

#include <pthread.h>

void pg_coverage_begin(pg_recorder *recorder) {
    if (recorder->counts_process) {
        return;
    }
    recorder->stock.stamp = 0;
    recorder->beginning.family_cpu_ns = pg_family_cpu_ns();
    recorder->beginning.founder_cpu_ns = pg_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    recorder->beginning.founder = pg_thread_serial();
    pthread_getcpuclockid(pthread_self(), &recorder->beginning.founder_clock);
    for (pg_track *track = recorder->tracks; track; track = track->next_of_recorder) {
        if (track->meter == pg_own_meter) {
            pg_coverage_enter(track);
        } else {
            track->is_founder = false;
            track->cpu_base = pg_clock_ns(track->cpu_clock);
        }
    }
}

void pg_coverage_enter(pg_track *track) {
    pg_recorder *recorder = track->recorder;
    pthread_getcpuclockid(pthread_self(), &track->cpu_clock);
    track->is_founder = recorder->beginning.founder == pg_thread_serial();
    recorder->beginning.founder = track->is_founder ? 0 : recorder->beginning.founder;
    track->cpu_base =
        track->is_founder ? recorder->beginning.founder_cpu_ns : pg_clock_ns(track->cpu_clock);
}

void pg_coverage_leave(pg_track *track) {
    track->cpu_base -= pg_clock_ns(track->cpu_clock);
}

/* Regions do not read the CPU clock. Their wall time is as much as they can have used. */
static int64_t counted_ns(const pg_track *track) {
    int64_t used = (track->meter ? pg_clock_ns(track->cpu_clock) : 0) - track->cpu_base;
    int64_t in_regions = track->borrowed_ns;
    bool is_open = track->borrowed;
    for (const pg_region *outer = track->regions.root.first_child; outer;
         outer = outer->next_sibling) {
        is_open |= ((const pg_tally *)outer)->is_open;
        in_regions += ((const pg_tally *)outer)->figures[PG_WALL].sum;
    }
    return track->is_founder || is_open || used < in_regions ? used : in_regions;
}

/* It grows whenever a call ends, and is 0 while one is open. */
static uint64_t stamp_of(const pg_recorder *recorder) {
    uint64_t stamp = 1;
    for (const pg_track *track = recorder->tracks; track; track = track->next_of_recorder) {
        if (track->borrowed) {
            return 0;
        }
        stamp += (uint64_t)track->borrowed_ns;
        for (const pg_region *outer = track->regions.root.first_child; outer;
             outer = outer->next_sibling) {
            if (((const pg_tally *)outer)->is_open) {
                return 0;
            }
            stamp += ((const pg_tally *)outer)->sequence;
        }
    }
    return stamp;
}

static void take_stock(pg_recorder *recorder) {
    int64_t family = pg_family_cpu_ns() - recorder->beginning.family_cpu_ns;
    int64_t counted = 0;
    int64_t founder =
        recorder->beginning.founder ? pg_clock_ns(recorder->beginning.founder_clock) : 0;
    if (founder > recorder->beginning.founder_cpu_ns) {
        counted = founder - recorder->beginning.founder_cpu_ns;
    }
    for (const pg_track *track = recorder->tracks; track; track = track->next_of_recorder) {
        counted += counted_ns(track);
    }
    recorder->stock.counted_ns = counted;
    recorder->stock.family_ns = family;
}

/* Two reports of the same calls are the same, such as a table and the JSON written after it. */
static void note_other_threads(pg_recorder *recorder, pg_text *lines) {
    uint64_t stamp = stamp_of(recorder);
    if (stamp == 0 || stamp != recorder->stock.stamp) {
        take_stock(recorder);
    }
    recorder->stock.stamp = stamp;
    pg_note_uncounted(lines, recorder->stock.counted_ns, recorder->stock.family_ns,
                      "a recorder with process scope");
}

void pg_coverage_note(pg_recorder *recorder, pg_text *lines) {
    bool has_cpu_events = false;
    for (size_t i = 0; i < recorder->event_count; i++) {
        has_cpu_events |= pg_component(recorder->events[i]->component)->is_cpu;
    }
    if (recorder->counts_process && pg_process_has_overlap(recorder)) {
        pg_text_add(lines, "Different regions were open at once. Each holds all that the process "
                           "did meanwhile, so do not add them up.\n");
    }
    if (!has_cpu_events || !recorder->tracks) {
        return;
    }
    if (!recorder->counts_process) {
        note_other_threads(recorder, lines);
    }
    pg_note_user_only(lines, recorder->events, recorder->event_count,
                      pg_component(0)->default_domain);
}
