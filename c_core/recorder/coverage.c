#define _GNU_SOURCE
#include "recorder/coverage.h"

#include "base/clocks.h"
#include "base/family.h"
#include "recorder/thread_counters.h"

void pg_coverage_begin(pg_recorder *recorder) {
    recorder->last_report.version = 0;
    if (recorder->counts_process) {
        return;
    }
    recorder->beginning.family_cpu_ns = pg_family_cpu_ns();
    recorder->beginning.creator_cpu_ns = pg_cpu_clock_ns(pg_own_cpu_clock());
    recorder->beginning.creator = pg_thread_serial();
    recorder->beginning.creator_clock = pg_own_cpu_clock();
    for (pg_call_tree *tree = recorder->trees; tree; tree = tree->next_of_recorder) {
        if (tree->thread && tree->thread == pg_this_thread) {
            pg_coverage_add_thread(tree);
        } else if (tree->thread) {
            tree->is_creator = false;
            tree->cpu_base = pg_cpu_clock_ns(tree->cpu_clock);
        }
    }
}

void pg_coverage_add_thread(pg_call_tree *tree) {
    pg_recorder *recorder = tree->recorder;
    tree->cpu_clock = pg_own_cpu_clock();
    tree->is_creator = recorder->beginning.creator == pg_thread_serial();
    recorder->beginning.creator = tree->is_creator ? 0 : recorder->beginning.creator;
    tree->cpu_base =
        tree->is_creator ? recorder->beginning.creator_cpu_ns : pg_cpu_clock_ns(tree->cpu_clock);
}

void pg_coverage_end_thread(pg_call_tree *tree) {
    tree->cpu_base -= pg_cpu_clock_ns(tree->cpu_clock);
}

/* Returns the thread's CPU time that regions covered. Most calls do not read the CPU clock, so
 * their wall time is used as an upper bound. */
static int64_t counted_ns(const pg_call_tree *tree) {
    int64_t used = (tree->thread ? pg_cpu_clock_ns(tree->cpu_clock) : 0) - tree->cpu_base;
    int64_t in_regions = tree->under_parent_ns;
    bool is_open = tree->explicit_parent;
    for (const pg_region *outer = tree->regions.root.first_child; outer;
         outer = outer->next_sibling) {
        is_open |= ((const pg_node *)outer)->is_open;
        const pg_node *node = (const pg_node *)outer;
        in_regions += pg_is_simulated() ? node->cpu.own_ns : node->values[PG_WALL].sum;
    }
    return tree->is_creator || is_open || used < in_regions ? used : in_regions;
}

void pg_coverage_join(pg_call_tree *ended, const pg_call_tree *tree) {
    ended->cpu_base -= counted_ns(tree);
    ended->under_parent_ns += tree->under_parent_ns;
}

/* Returns a number that grows whenever an outermost call ends, or 0 while one is open. */
static uint64_t version_of(const pg_recorder *recorder) {
    uint64_t version = 1;
    for (const pg_call_tree *tree = recorder->trees; tree; tree = tree->next_of_recorder) {
        if (tree->explicit_parent) {
            return 0;
        }
        version += (uint64_t)tree->under_parent_ns;
        for (const pg_region *outer = tree->regions.root.first_child; outer;
             outer = outer->next_sibling) {
            if (((const pg_node *)outer)->is_open) {
                return 0;
            }
            version += (uint64_t)((const pg_node *)outer)->values[PG_WALL].sum;
        }
    }
    return version;
}

static void measure_cpu_times(pg_recorder *recorder) {
    int64_t family = pg_family_cpu_ns() - recorder->beginning.family_cpu_ns;
    int64_t counted = 0;
    int64_t creator =
        recorder->beginning.creator ? pg_cpu_clock_ns(recorder->beginning.creator_clock) : 0;
    if (creator > recorder->beginning.creator_cpu_ns) {
        counted = creator - recorder->beginning.creator_cpu_ns;
    }
    for (const pg_call_tree *tree = recorder->trees; tree; tree = tree->next_of_recorder) {
        counted += counted_ns(tree);
    }
    recorder->last_report.counted_ns = counted;
    recorder->last_report.family_ns = family;
}

/* The times are reused if no call has ended since the last report, so that a table and the JSON
 * written after it agree. */
void pg_coverage_find(pg_recorder *recorder, int64_t numbers[PG_RECORDING_NUMBERS]) {
    bool has_cpu_events = false;
    for (size_t i = 0; i < recorder->event_count; i++) {
        has_cpu_events |= pg_component(recorder->events[i]->component)->is_cpu;
    }
    bool misses_threads = has_cpu_events && recorder->trees && !recorder->counts_process;
    uint64_t version = version_of(recorder);
    if (version == 0 || version != recorder->last_report.version) {
        recorder->last_report.taken_ns = pg_clock_ns(CLOCK_REALTIME);
        if (misses_threads) {
            measure_cpu_times(recorder);
        }
    }
    recorder->last_report.version = version;
    numbers[PG_END_US] = recorder->last_report.taken_ns / 1000;
    int64_t family_ns = pg_most(recorder->last_report.family_ns, 0);
    numbers[PG_CPU_NS] = misses_threads ? family_ns : -1;
    numbers[PG_UNCOUNTED_NS] =
        misses_threads ? pg_most(family_ns - recorder->last_report.counted_ns, 0) : -1;
}
