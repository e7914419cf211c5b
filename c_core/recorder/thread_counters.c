#include "recorder/thread_counters.h"

#include "base/descriptors.h"
#include "counting/values.h"
#include "libpapi/session.h"

#include <stdlib.h>
#include <unistd.h>

_Thread_local pg_thread_counters *pg_this_thread;
pg_handles pg_threads;

enum { MOST_EVENTS = 2 * PG_MAX_REGION_EVENTS };

typedef struct event_list {
    const pg_event *events[MOST_EVENTS];
    size_t count;
} event_list;

static pg_thread_counters *own_thread(void) {
    if (!pg_this_thread) {
        pg_thread_counters *thread = calloc(1, sizeof *thread);
        if (thread && (thread->handle = pg_handle_new(&pg_threads, thread))) {
            pg_this_thread = thread;
        } else {
            free(thread);
        }
    }
    return pg_this_thread;
}

void pg_thread_counters_release(pg_thread_counters *thread) {
    while (thread->sets) {
        pg_counter_set *set = thread->sets;
        thread->sets = set->next;
        pg_counters_release(&set->counters);
        free(set);
    }
    thread->must_close = false;
    thread->is_running = false;
    for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        tree->has_counters = false;
    }
}

void pg_thread_counters_free(pg_thread_counters *thread) {
    pg_thread_counters_release(thread);
    for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        tree->thread = NULL;
    }
    free(pg_handle_remove(&pg_threads, thread->handle));
}

pg_call_tree *pg_thread_add_tree(pg_recorder *recorder, papigen_recorder handle) {
    pg_thread_counters *thread = own_thread();
    pg_call_tree *tree = thread ? pg_call_tree_new(recorder, pg_thread_tid()) : NULL;
    if (tree) {
        tree->handle = handle;
        tree->thread = thread;
        tree->next_of_thread = thread->trees;
        thread->trees = tree;
    }
    return tree;
}

static const pg_call_tree *find_open(const pg_thread_counters *thread) {
    const pg_call_tree *tree = thread->trees;
    while (tree && !pg_call_tree_is_open(tree)) {
        tree = tree->next_of_thread;
    }
    return tree;
}

/* How many threads are using their counters, up to `most`. */
static long busy_threads(long most) {
    long count = 0;
    for (uint64_t handle = 0; count < most && (handle = pg_handle_next(&pg_threads, handle));) {
        pg_slot *slot = pg_handle_hold(&pg_threads, handle);
        const pg_thread_counters *thread = pg_slot_object(slot);
        count += thread->sets && (thread->must_close || find_open(thread));
        pg_handle_let_go(slot, handle);
    }
    return count;
}

/* Threads that do not wait are hardly more than the CPUs, so that many may always count. */
bool pg_thread_may_count(const pg_recorder *recorder) {
    const pg_thread_counters *thread = pg_this_thread;
    if ((thread && (thread->sets || find_open(thread))) || recorder->event_count == 0 ||
        pg_counters_have_room(recorder->raw_count / pg_values_per_term(recorder->is_multiplexed))) {
        return true;
    }
    static long most;
    most = most ? most : sysconf(_SC_NPROCESSORS_ONLN) + 2;
    long busy = busy_threads(most);
    return busy == 0 || (busy < most && pg_descriptors_are_left());
}

void pg_thread_counters_yield(void) {
    pg_thread_counters *thread = pg_this_thread;
    if (!thread || !thread->is_running || find_open(thread)) {
        return;
    }
    bool must_close = false;
    for (pg_counter_set *set = thread->sets; set; set = set->next) {
        pg_counters_stop(&set->counters, set->counters.raw);
        must_close |= pg_counters_must_close(&set->counters);
    }
    thread->is_running = false;
    if (must_close) {
        pg_thread_counters_release(thread);
    }
}

void pg_thread_counters_close_idle(void) {
    pg_thread_counters *thread = pg_this_thread;
    if (thread && thread->must_close && !find_open(thread)) {
        pg_thread_counters_release(thread);
    }
}

/* The calling thread's counters are spared unless they run, because they may be the ones that are
 * being opened. */
static bool release_if_idle(uint64_t handle) {
    pg_slot *slot = pg_handle_try(&pg_threads, handle);
    if (!slot) {
        return false;
    }
    pg_thread_counters *thread = pg_slot_object(slot);
    bool is_idle = !find_open(thread) && (thread != pg_this_thread || thread->is_running);
    if (is_idle) {
        pg_thread_counters_release(thread);
    }
    pg_handle_let_go(slot, handle);
    return is_idle;
}

void pg_thread_remove_tree(pg_call_tree *tree) {
    pg_thread_counters *thread = tree->thread;
    if (!thread) {
        return;
    }
    pg_slot *slot = pg_handle_hold(&pg_threads, thread->handle);
    pg_call_tree **link = &thread->trees;
    while (*link != tree) {
        link = &(*link)->next_of_thread;
    }
    *link = tree->next_of_thread;
    /* The tree's events must not run on, or they would keep other tools out. */
    if (!find_open(thread)) {
        pg_thread_counters_release(thread);
    } else {
        thread->must_close = true;
    }
    pg_handle_let_go(slot, thread->handle);
}

void pg_thread_counters_recover(pg_thread_counters *thread, pg_counters *failed, int status) {
    thread->failure = failed->failure;
    thread->failure_status = status;
    for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        pg_call_tree_invalidate(tree);
    }
    /* A reset is not always enough. libpapi's counters come back only when they are reopened, and
     * only reopening drops another recorder's event that runs for part of the time. */
    if (failed->engine->uses_libpapi || failed->failure.kind == PG_PARTIAL ||
        pg_counters_reset(failed, false) != PAPI_OK) {
        thread->must_close = true;
        for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
            tree->has_counters = false;
        }
    }
}

void pg_check_for_decrease(pg_call_tree *tree) {
    const pg_recorder *recorder = tree->recorder;
    const pg_accumulator *values = &((pg_node *)tree->innermost)->values[PG_FIRST_COUNT];
    for (size_t i = 0, raw = 0; i < recorder->event_count; i++) {
        const pg_event *event = recorder->events[i];
        size_t end = raw + event->term_count * pg_values_per_term(recorder->is_multiplexed);
        for (; raw < end; raw++) {
            if (event->kind != PG_LEVEL && !event->may_fall &&
                *tree->readings[raw] < values[raw].start) {
                tree->thread->failure = (pg_failure){PG_DECREASED, event, 0};
                tree->thread->failure_status = PAPI_EINVAL;
                pg_call_tree_invalidate(tree);
            }
        }
    }
}

static bool are_the_same(const pg_event *one, const pg_event *other) {
    return one->code == other->code && pg_events_are_alike(one, other);
}

/* Points `readings` at the event's raw values. Returns false if no set has the event. */
static bool find_readings(const pg_call_tree *tree, const pg_event *event,
                          const int64_t **readings) {
    bool multiplex = tree->recorder->is_multiplexed;
    for (const pg_counter_set *set = tree->thread->sets; set; set = set->next) {
        size_t index = 0, first_term = 0;
        for (; index < set->plan.count && !are_the_same(set->events[index], event); index++) {
            first_term += set->events[index]->term_count;
        }
        if (index < set->plan.count && set->plan.multiplex == multiplex) {
            pg_counters_locate(&set->counters, multiplex, first_term, event->term_count, readings);
            if (pg_component(event->component)->is_cpu) {
                pg_recorder_note_domain(tree->recorder, set->plan.domain);
            }
            return true;
        }
    }
    return false;
}

static void connect_tree(pg_call_tree *tree) {
    const pg_recorder *recorder = tree->recorder;
    const int64_t **readings = tree->readings;
    tree->has_counters = true;
    for (size_t i = 0; i < recorder->event_count && tree->has_counters; i++) {
        const pg_event *event = recorder->events[i];
        tree->has_counters = find_readings(tree, event, readings);
        readings += event->term_count * pg_values_per_term(recorder->is_multiplexed);
    }
}

/* Tells whether an event counts on only one kind of core. On the other kinds it fails, and makes
 * the thread's whole read fail. */
static bool needs_one_kind(const pg_call_tree *tree) {
    bool needs = false;
    for (size_t i = 0; i < tree->recorder->event_count; i++) {
        needs |= tree->recorder->events[i]->only_kind != NULL;
    }
    return needs;
}

static int start(pg_thread_counters *thread, const char *call, papigen_error *error) {
    for (pg_counter_set *set = thread->sets; set; set = set->next) {
        int status = pg_counters_prepare(&set->counters, &set->plan, call, error);
        status = status ? status : pg_counters_start(&set->counters, call, error);
        if (status != 0) {
            pg_thread_counters_release(thread);
            return status;
        }
        thread->must_close |= pg_counters_must_close(&set->counters);
    }
    thread->is_running = true;
    bool has_one_kind = false;
    for (const pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        has_one_kind |= tree->has_counters && needs_one_kind(tree);
    }
    for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        if (tree->has_counters || !has_one_kind) {
            connect_tree(tree);
        }
    }
    return 0;
}

/* Adds the recorder's events that the list lacks. Returns false if the list is full. */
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

/* Moves the events from the list into as few sets as possible. Returns false when out of memory. */
static bool plan_sets(pg_thread_counters *thread, event_list *list, bool multiplex) {
    while (list->count > 0) {
        pg_counter_set *set = calloc(1, sizeof *set + list->count * sizeof(const pg_event *));
        if (!set) {
            return false;
        }
        set->counters.release_if_idle = release_if_idle;
        set->counters.owner = thread->handle;
        set->plan = (pg_plan){.events = set->events,
                              .multiplex = multiplex,
                              .domain = pg_component(list->events[0]->component)->default_domain};
        size_t left = 0;
        for (size_t i = 0; i < list->count; i++) {
            const pg_event *event = list->events[i];
            bool belongs = i == 0 || pg_share_a_set(set->events[0], event);
            *(belongs ? &set->events[set->plan.count++] : &list->events[left++]) = event;
        }
        list->count = left;
        set->next = thread->sets;
        thread->sets = set;
    }
    return true;
}

static bool can_always_run(const pg_call_tree *tree) {
    return !tree->recorder->is_multiplexed && !needs_one_kind(tree);
}

/* Starts new counters for the wanted tree and for those with open regions. If `with_idle` is set,
 * it includes the other trees that can always run. */
static int rebuild(pg_thread_counters *thread, const pg_call_tree *wanted, bool with_idle,
                   const char *call, papigen_error *error) {
    event_list lists[2] = {0}; /* exact, and multiplexed */
    for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        bool multiplex = tree->recorder->is_multiplexed;
        bool is_wanted = tree == wanted || pg_call_tree_is_open(tree) ||
                         (with_idle && can_always_run(tree) && can_always_run(wanted));
        tree->has_counters = is_wanted;
        if (is_wanted && !include(&lists[multiplex], tree->recorder)) {
            pg_thread_counters_release(thread);
            return pg_fail(error, PAPI_ECOUNT, call, "End the other recorder's regions first.",
                           "the recorders on this thread need over %d events", MOST_EVENTS);
        }
    }
    if (!plan_sets(thread, &lists[true], true) || !plan_sets(thread, &lists[false], false)) {
        pg_thread_counters_release(thread);
        return pg_fail_memory(error, call);
    }
    return start(thread, call, error);
}

static void mark_open_regions_partial(pg_thread_counters *thread) {
    for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        for (pg_region *open = tree->innermost; open->depth > 0;
             open = pg_call_tree_outer(tree, open)) {
            ((pg_node *)open)->is_partial = true;
        }
    }
}

/* New counters start from zero, so this lowers each open call's `start` by the old counters' last
 * reading. */
static void carry_open_regions(pg_thread_counters *thread) {
    if (!thread->is_running || !pg_thread_counters_read(thread)) {
        return;
    }
    for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
        size_t count = tree->has_counters ? tree->recorder->raw_count : 0;
        for (pg_region *open = tree->innermost; open->depth > 0;
             open = pg_call_tree_outer(tree, open)) {
            pg_accumulator *values = &((pg_node *)open)->values[PG_FIRST_COUNT];
            for (size_t i = 0; i < count; i++) {
                values[i].start -= *tree->readings[i];
            }
        }
    }
}

int pg_thread_counters_start(pg_thread_counters *thread, pg_call_tree *tree, const char *call,
                             papigen_error *error) {
    if (tree->has_counters && (thread->is_running || start(thread, call, NULL) == 0)) {
        return 0;
    }
    const pg_call_tree *open = find_open(thread);
    if (open) {
        carry_open_regions(thread);
    }
    pg_thread_counters_release(thread);
    /* Counting for the idle recorders too saves a rebuild each time that the thread returns to one.
     */
    bool is_alone = !thread->trees->next_of_thread;
    if (!is_alone && rebuild(thread, tree, true, call, NULL) == 0) {
        return 0;
    }
    int status = rebuild(thread, tree, false, call, error);
    if (status != 0 && open && rebuild(thread, open, false, call, NULL) != 0) {
        mark_open_regions_partial(thread);
    }
    return status;
}
