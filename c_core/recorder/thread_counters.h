/* A thread's running counters, which all of its recorders share. They must share, because hardware
 * counters are few, and libpapi runs only one set for each thread and component. */
#ifndef PG_RECORDER_THREAD_COUNTERS_H
#define PG_RECORDER_THREAD_COUNTERS_H

#include "counting/counters.h"
#include "recorder/call_tree.h"

typedef struct pg_counter_set {
    pg_counters counters;
    struct pg_counter_set *next;
    pg_plan plan;
    const pg_event *events[];
} pg_counter_set;

typedef struct pg_thread_counters {
    uint64_t handle; /* in pg_threads; no other thread holds it in order to count */
    pg_call_tree *trees;
    bool is_running;
    bool must_close; /* the counters may not stay open while no region is open */
    pg_counter_set *sets;
    /* Why open calls last became invalid. */
    pg_failure failure;
    int failure_status;
} pg_thread_counters;

extern _Thread_local pg_thread_counters *pg_this_thread;
extern pg_handles pg_threads;

static inline pg_call_tree *pg_thread_tree(const pg_thread_counters *thread,
                                           papigen_recorder handle) {
    pg_call_tree *tree = thread->trees;
    while (tree && tree->handle != handle) {
        tree = tree->next_of_thread;
    }
    return tree;
}

/* After a failed read, marks the open calls as invalid and tries to get the counters back. */
void pg_thread_counters_recover(pg_thread_counters *thread, pg_counters *failed, int status)
    __attribute__((cold));

/* Updates the values that the trees' `readings` point to. Returns false if the read failed. */
PG_QUICK bool pg_thread_counters_read(pg_thread_counters *thread) {
    for (pg_counter_set *set = thread->sets; set; set = set->next) {
        int status = pg_counters_read(&set->counters, set->counters.raw);
        if (__builtin_expect(status != PAPI_OK, false)) {
            pg_thread_counters_recover(thread, &set->counters, status);
            return false;
        }
    }
    return true;
}

/* The same, if it needs no system call and tells the time. Returns that time, or else 0. */
PG_QUICK int64_t pg_thread_counters_read_with_time(pg_thread_counters *thread) {
    pg_counter_set *set = thread->sets;
    return set && !set->next && set->counters.fast_group
               ? pg_group_read_with_time(set->counters.fast_group, set->counters.raw)
               : 0;
}

/* After the read that ends the innermost call, marks the open calls as invalid if a count has
 * decreased. */
void pg_check_for_decrease(pg_call_tree *tree);

/* The functions below need the lock. */

/* Tells whether the calling thread may count that recorder's events. It may not if it would have to
 * open descriptors that the program could need. */
bool pg_thread_may_count(const pg_recorder *recorder);
/* Adds a call tree for the calling thread. Returns NULL when out of memory. */
pg_call_tree *pg_thread_add_tree(pg_recorder *recorder, papigen_recorder handle);
/* Any thread may call this. It releases the counters as soon as no region is open. */
void pg_thread_remove_tree(pg_call_tree *tree);
/* Makes the calling thread's counters run, with the tree's events among them. */
int pg_thread_counters_start(pg_thread_counters *thread, pg_call_tree *tree, const char *call,
                             papigen_error *error);
/* Stops the calling thread's counters if it has no open region. */
void pg_thread_counters_yield(void);
/* Releases the calling thread's counters if it has no open region and they may not stay open. */
void pg_thread_counters_close_idle(void);
/* Releases the counters even if regions are open. The trees remain. */
void pg_thread_counters_release(pg_thread_counters *thread);
void pg_thread_counters_free(pg_thread_counters *thread);

#endif
