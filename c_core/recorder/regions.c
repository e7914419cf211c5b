#define _GNU_SOURCE
#include "recorder/regions.h"

#include "base/clocks.h"
#include "libpapi/session.h"
#include "recorder/coverage.h"
#include "recorder/gauges.h"
#include "recorder/process.h"
#include "recorder/thread_counters.h"
#include "recorder/timed.h"

#include <string.h>

/* The result of the fast path. After any but DONE, the slow path takes the lock and continues. */
typedef enum outcome { DONE, NOT_READY, UNCOUNTED, MUST_CLOSE } outcome;

static bool is_innermost(const pg_call_tree *tree, const char *name) {
    return pg_call_tree_is_open(tree) && strcmp(tree->innermost->name, name) == 0;
}

static bool is_counting(const pg_call_tree *tree) {
    return tree->has_counters && tree->thread->is_running;
}

/* Returns NULL for a path that the thread has not seen. A name that directly follows itself is the
 * same region, as in recursion. */
static pg_region *find_under(pg_call_tree *tree, const pg_place *place) {
    pg_region *region = &tree->regions.root;
    for (size_t i = 0; region && i <= place->depth; i++) {
        const char *name = i == place->depth ? place->name : place->under ? place->under[i] : NULL;
        if (!name || region->depth == 0 || strcmp(region->name, name) != 0) {
            region = name ? pg_tree_find(&tree->regions, region, name) : NULL;
        }
    }
    return region;
}

/* Times come from two sources, and a call must still lie within the one around it. */
static inline int64_t in_order(pg_call_tree *tree, int64_t now) {
    return tree->latest_ns = now > tree->latest_ns ? now : tree->latest_ns;
}

/* Unless the counters tell the time, the clocks are read before them here, and after them at the
 * end, so that reading the clocks is not counted. */
PG_QUICK outcome open_region(pg_call_tree *tree, const pg_place *place) {
    if (!is_counting(tree)) {
        return NOT_READY;
    }
    if (is_innermost(tree, place->name)) {
        ((pg_node *)tree->innermost)->repeats++;
        return DONE;
    }
    bool has_parent = place->depth > 0 && !pg_call_tree_is_open(tree);
    pg_node *node =
        (pg_node *)(has_parent ? find_under(tree, place)
                               : pg_tree_find(&tree->regions, tree->innermost, place->name));
    if (!node || pg_node_needs_timeline(tree->recorder, node)) {
        return NOT_READY;
    }
    int64_t now = pg_thread_counters_read_with_time(tree->thread);
    bool is_read = now && !pg_cpu_times_are_due(&node->cpu, &tree->cpu_clocks, now);
    now = is_read ? now : pg_clock_ns(CLOCK_MONOTONIC);
    node->values[PG_WALL].start =
        in_order(tree, pg_cpu_times_begin(&node->cpu, &tree->cpu_clocks, now));
    if (!is_read && !pg_thread_counters_read(tree->thread)) {
        return UNCOUNTED;
    }
    for (size_t i = 0, count = tree->recorder->raw_count; i < count; i++) {
        node->values[PG_FIRST_COUNT + i].start = *tree->readings[i];
    }
    node->is_invalid = false;
    atomic_store_explicit(&node->is_open, true, memory_order_release);
    tree->innermost = &node->region;
    if (has_parent && node->region.depth > 1) {
        atomic_store_explicit(&tree->explicit_parent, node->region.parent, memory_order_relaxed);
    }
    return DONE;
}

/* Only one thread writes, so this needs no atomic addition. */
static void add_to(pg_accumulator *value, int64_t amount) {
    int64_t sum = atomic_load_explicit(&value->sum, memory_order_relaxed);
    atomic_store_explicit(&value->sum, sum + amount, memory_order_release);
}

PG_QUICK void add_call(pg_call_tree *tree, pg_node *node, int64_t now) {
    bool has_readings = is_counting(tree);
    int64_t begin = node->values[PG_WALL].start;
    pg_node_add_interval(node, begin, now);
    add_to(&node->values[PG_WALL], now - begin);
    for (size_t i = 0, count = tree->recorder->raw_count; i < count; i++) {
        pg_accumulator *value = &node->values[PG_FIRST_COUNT + i];
        /* If the counters are gone, `start` is the negative of what they had counted until then. */
        add_to(value, (has_readings ? *tree->readings[i] : 0) - value->start);
    }
    if (__builtin_expect(tree->recorder->needs_checks, false) && has_readings) {
        pg_update_gauges(tree, node);
    }
}

/* The region ends even if the read fails, so that the regions around it can end too. */
PG_QUICK outcome close_innermost(pg_call_tree *tree, pg_ending how) {
    pg_node *node = (pg_node *)tree->innermost;
    bool is_outermost_call = node->repeats == 0;
    bool must_read = is_outermost_call && is_counting(tree);
    int64_t now = must_read ? pg_thread_counters_read_with_time(tree->thread) : 0;
    if (must_read && (now || pg_thread_counters_read(tree->thread)) &&
        __builtin_expect(tree->recorder->needs_checks, false)) {
        pg_check_for_decrease(tree);
    }
    now = is_outermost_call ? in_order(tree, now ? now : pg_clock_ns(CLOCK_MONOTONIC)) : 0;
    bool is_uncounted = is_outermost_call && node->is_invalid;
    how = is_uncounted ? PG_ABANDONED : how;

    if (is_outermost_call && how != PG_ABANDONED) {
        pg_cpu_times_end(&node->cpu, &tree->cpu_clocks, now - node->values[PG_WALL].start, now);
    }

    unsigned sequence = atomic_load_explicit(&node->sequence, memory_order_relaxed);
    atomic_store_explicit(&node->sequence, sequence + 1, memory_order_relaxed);
    add_to(&node->values[PG_CALLS], how == PG_COMPLETED || how == PG_CUT_SHORT);
    if (how == PG_ABANDONED || how == PG_CUT_SHORT) {
        node->is_partial = true;
        node->lost_calls += how == PG_ABANDONED;
    }
    if (is_outermost_call) {
        if (how != PG_ABANDONED) {
            add_call(tree, node, now);
        }
        if (node->has_work) {
            pg_node_end_work(tree->recorder, node, how != PG_ABANDONED);
        }
        atomic_store_explicit(&node->is_open, false, memory_order_release);
        tree->innermost = pg_call_tree_outer(tree, &node->region);
        if (tree->innermost != node->region.parent) {
            tree->under_parent_ns += now - node->values[PG_WALL].start;
            atomic_store_explicit(&tree->explicit_parent, NULL, memory_order_relaxed);
        }
    } else {
        node->repeats--;
    }
    atomic_store_explicit(&node->sequence, sequence + 2, memory_order_release);
    return is_uncounted ? UNCOUNTED : DONE;
}

void pg_regions_cut_short(pg_call_tree *tree) {
    while (pg_call_tree_is_open(tree)) {
        close_innermost(tree, PG_CUT_SHORT);
    }
}

/* Adds the call tree, the node or the counters that the fast path lacked. It needs the lock. */
static int prepare(pg_recorder *recorder, papigen_recorder handle, const pg_place *place,
                   const char *call, papigen_error *error) {
    pg_call_tree *tree = pg_this_thread ? pg_thread_tree(pg_this_thread, handle) : NULL;
    if (!tree) {
        if (!(tree = pg_thread_add_tree(recorder, handle))) {
            return pg_fail_memory(error, call);
        }
        pg_coverage_add_thread(tree);
    }
    pg_node *node;
    int status = pg_call_tree_node(tree, tree->innermost, place, &node, call, error);
    return status != 0 ? status : pg_thread_counters_start(tree->thread, tree, call, error);
}

/* A thread gets no counters within a timed call, so the calls within that are timed too. */
static bool must_time(const pg_recorder *recorder, papigen_recorder handle) {
    const pg_call_tree *tree = pg_this_thread ? pg_thread_tree(pg_this_thread, handle) : NULL;
    return !(tree && pg_call_tree_is_open(tree)) &&
           (pg_thread_has_timed_calls() || !pg_thread_may_count(recorder));
}

/* Ends the thread's timed call, or else explains the mismatch. It needs the lock. */
static int end_uncounted(papigen_recorder handle, const char *name, pg_ending how, const char *call,
                         papigen_error *error) {
    pg_recorder *recorder;
    int status = pg_recorder_find(handle, &recorder, call, error);
    if (status != 0 || !name) {
        return status != 0 ? status : pg_fail_null(error, call, "name");
    }
    const pg_call_tree *tree = pg_this_thread ? pg_thread_tree(pg_this_thread, handle) : NULL;
    return tree && pg_call_tree_is_open(tree)
               ? pg_fail_mismatch(name, tree->innermost->name, call, error)
               : pg_timed_end(recorder, pg_thread_serial(), name, how, call, error);
}

/* For a caller that has no counters of its own, begins a region if `how` is NULL, and otherwise
 * ends it. The call counts the process if the recorder does, and is otherwise only timed. */
static int mark_for(papigen_recorder handle, uint64_t caller, const pg_place *place,
                    const pg_ending *how, papigen_error *error) {
    const char *call = how ? "recorder_end" : "recorder_begin";
    papigen_error why;
    pg_recorder *recorder;
    int status = pg_recorder_enter(handle, call, &why);
    if (status == 0) {
        status = pg_recorder_find(handle, &recorder, call, &why);
        if (status == 0 && !place->name) {
            status = pg_fail_null(&why, call, "name");
        } else if (status == 0 && how) {
            status = (recorder->process ? pg_process_end : pg_timed_end)(
                recorder, caller, place->name, *how, call, &why);
        } else if (status == 0) {
            status = (recorder->process ? pg_process_begin : pg_timed_begin)(recorder, caller,
                                                                             place, call, &why);
        }
        pg_leave();
    }
    return status == 0 ? 0 : pg_recorder_fail(handle, &why, error);
}

int papigen_recorder_begin_for(papigen_recorder recorder, int64_t caller, const char *name,
                               papigen_error *error) {
    return mark_for(recorder, (uint64_t)caller | PG_LIGHTWEIGHT_THREAD, &(pg_place){.name = name},
                    NULL, error);
}

int papigen_recorder_begin_under_for(papigen_recorder recorder, int64_t caller,
                                     const char *const *parent, size_t parent_count,
                                     const char *name, papigen_error *error) {
    return mark_for(recorder, (uint64_t)caller | PG_LIGHTWEIGHT_THREAD,
                    &(pg_place){name, parent, parent_count}, NULL, error);
}

int papigen_recorder_end_for(papigen_recorder recorder, int64_t caller, const char *name,
                             papigen_error *error) {
    return mark_for(recorder, (uint64_t)caller | PG_LIGHTWEIGHT_THREAD, &(pg_place){.name = name},
                    &(pg_ending){PG_COMPLETED}, error);
}

PG_QUICK outcome try_begin(papigen_recorder handle, const pg_place *place) {
    pg_thread_counters *thread = pg_this_thread;
    if (!thread || !place->name) {
        return NOT_READY;
    }
    pg_slot *slot = pg_handle_hold(&pg_threads, thread->handle);
    pg_call_tree *tree = pg_thread_tree(thread, handle);
    outcome status = tree ? open_region(tree, place) : NOT_READY;
    pg_handle_let_go(slot, thread->handle);
    return status;
}

static void close_idle(void) {
    pg_lock();
    pg_thread_counters_close_idle();
    pg_leave();
}

static void explain_failure(const char *call, papigen_error *why) {
    pg_explain_failure(&pg_this_thread->failure, pg_this_thread->failure_status, call, why);
}

/* This also tries again after a failed read, because counters that were lost before the region
 * began do not affect its counts. */
__attribute__((noinline)) static int begin_slowly(papigen_recorder handle, pg_place place,
                                                  papigen_error *error) {
    if (pg_recorder_counts_process(handle)) {
        return mark_for(handle, pg_thread_serial(), &place, NULL, error);
    }
    const char *call = "recorder_begin";
    papigen_error why;
    outcome result = NOT_READY;
    int status = 0;
    while (result == NOT_READY && (status = pg_recorder_enter(handle, call, &why)) == 0) {
        pg_recorder *recorder;
        status = pg_recorder_find(handle, &recorder, call, &why);
        bool is_timed = status == 0 && must_time(recorder, handle);
        if (status == 0) {
            status = is_timed ? pg_timed_begin(recorder, pg_thread_serial(), &place, call, &why)
                              : prepare(recorder, handle, &place, call, &why);
        }
        pg_leave();
        result = status != 0 ? UNCOUNTED : is_timed ? DONE : try_begin(handle, &place);
    }
    if (result == DONE) {
        return 0;
    }
    if (status == 0) {
        explain_failure(call, &why);
    }
    close_idle();
    return pg_recorder_fail(handle, &why, error);
}

PG_INLINED int papigen_recorder_begin(papigen_recorder recorder, const char *name,
                                      papigen_error *error) {
    const pg_place place = {.name = name};
    return try_begin(recorder, &place) == DONE ? 0 : begin_slowly(recorder, place, error);
}

int papigen_recorder_begin_under(papigen_recorder recorder, const char *const *parent,
                                 size_t parent_count, const char *name, papigen_error *error) {
    const pg_place place = {name, parent, parent_count};
    return try_begin(recorder, &place) == DONE ? 0 : begin_slowly(recorder, place, error);
}

__attribute__((noinline)) static int end_slowly(papigen_recorder handle, const char *name,
                                                pg_ending how, outcome result,
                                                papigen_error *error) {
    if (pg_recorder_counts_process(handle)) {
        return mark_for(handle, pg_thread_serial(), &(pg_place){.name = name}, &how, error);
    }
    const char *call = "recorder_end";
    papigen_error why;
    close_idle();
    if (result == MUST_CLOSE) {
        return 0;
    }
    if (result == NOT_READY) {
        pg_lock();
        int status = end_uncounted(handle, name, how, call, &why);
        pg_leave();
        if (status == 0) {
            return 0;
        }
    } else {
        explain_failure(call, &why);
    }
    return pg_recorder_fail(handle, &why, error);
}

PG_QUICK int end(papigen_recorder handle, const char *name, pg_ending how, papigen_error *error) {
    pg_thread_counters *thread = pg_this_thread;
    outcome result = NOT_READY;
    if (thread && name) {
        pg_slot *slot = pg_handle_hold(&pg_threads, thread->handle);
        pg_call_tree *tree = pg_thread_tree(thread, handle);
        if (tree && is_innermost(tree, name)) {
            result = close_innermost(tree, how);
        }
        if (result == DONE && thread->must_close && !pg_call_tree_is_open(tree)) {
            result = MUST_CLOSE;
        }
        pg_handle_let_go(slot, thread->handle);
    }
    return result == DONE ? 0 : end_slowly(handle, name, how, result, error);
}

PG_INLINED int papigen_recorder_end(papigen_recorder recorder, const char *name,
                                    papigen_error *error) {
    return end(recorder, name, PG_COMPLETED, error);
}

int papigen_recorder_pause(papigen_recorder recorder, const char *name, papigen_error *error) {
    return end(recorder, name, PG_PAUSED, error);
}

int papigen_recorder_abandon(papigen_recorder recorder, const char *name, papigen_error *error) {
    return end(recorder, name, PG_ABANDONED, error);
}
