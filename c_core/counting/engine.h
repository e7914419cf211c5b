/* The interface between counters and the engines that count for them. To add an engine, define
 * a pg_engine in a file of its own, and name it in ENGINES in counters.c. */
#ifndef PG_COUNTING_ENGINE_H
#define PG_COUNTING_ENGINE_H

#include "counting/plan.h"
#include "counting/values.h"

#include <stdatomic.h>

typedef struct pg_term {
    const pg_event *event;
    const pg_event *needed_by; /* the first of the plan's events that needs it */
} pg_term;

/* Zero it before its first use. Once built it is in a linked list, so it must not move, and must be
 * released before its memory is freed. Its owner must keep a release from overlapping a start, read
 * or stop on another thread, for example by holding a handle. The core releases it when its thread
 * ends (after the thread_exit hooks) and in a forked child (before the after_fork hooks). */
typedef struct pg_counters {
    const struct pg_engine *engine; /* NULL until the counters are built */
    void *state;                    /* the engine's own data, which starts as zeros */
    uint64_t thread;                /* the pg_thread_serial that built them, or 0 */
    bool counts_process;            /* then they belong to no thread, and are never disabled */
    atomic_bool is_running;
    bool is_multiplexed;
    bool needs_no_evaluation; /* the raw values are the values of the plan's events, in order */
    bool has_whole_events;    /* the engine was given the plan's events instead of their terms */
    bool counts_others;       /* they count something other than the thread that built them */
    bool must_reopen;         /* they must be built again before the next start */
    bool must_verify_start;   /* the next start must check that it got hardware counters */
    bool is_broken;           /* a stop failed, and only releasing them ends the counting */
    size_t term_count;
    pg_term *terms;         /* without duplicates */
    int64_t *raw, *scratch; /* each has room for one reading of all terms */
    size_t *term_indexes;   /* for each term of each event in turn, its index in `terms` */
    pg_failure failure;     /* the cause of the last failure */

    /* An engine sets this if one perf group holds all of the raw values. Starts, reads and stops
     * then make their system calls inline, and call the engine only if that fails. */
    struct pg_group *fast_group;
    /* How many of this thread's running counters use the PMU. It is NULL if these do not use it. */
    atomic_int *pmu_users;
    size_t descriptors; /* how many file descriptors they have open */
    bool may_stay_open; /* if not, the owner must release them whenever they are idle */
    /* An owner sets these two to let its idle counters stay open. The function is called under the
     * lock. It releases the counters if that loses nothing, and must not wait. */
    bool (*release_if_idle)(uint64_t owner);
    uint64_t owner;
    struct pg_counters *previous, *next;
} pg_counters;

/* Why counters could not be opened, for diagnosis. */
typedef struct pg_refusal {
    int kernel_error;      /* an errno, or 0 */
    const pg_event *event; /* NULL if an option was refused */
    const char *option;
    bool no_free_counter; /* the kernel accepted the request, but had no counter for it */
} pg_refusal;

/* The functions return a PAPI status. On failure, `open` fills the refusal, and those without an
 * `error` fill the counters' `failure`. The first four and `write` run under the lock. */
typedef struct pg_engine {
    bool (*accepts)(const pg_plan *plan);
    /* Optional. Refuses a plan that the engine accepts, but would count wrongly. */
    int (*check)(const pg_plan *plan, const char *call, papigen_error *error);
    /* It fills `error` only if the refusal names neither an event nor an option. */
    int (*open)(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal, const char *call,
                papigen_error *error);
    /* It also runs after a failed `open`. A forked child must not stop its parent's counters. */
    void (*close)(pg_counters *counters, bool is_inherited);
    /* Starts counting from zero. */
    int (*start)(pg_counters *counters, const char *call, papigen_error *error);
    /* Gets the raw values since the start or the last reset. */
    int (*read)(pg_counters *counters, int64_t *raw);
    /* Counts from zero again, as of the last read if `was_just_read`. It recovers lost counters. */
    int (*reset)(pg_counters *counters, bool was_just_read);
    /* Stops and reads. The counters stop even if the read fails. */
    int (*stop)(pg_counters *counters, int64_t *raw);
    /* Optional. Makes the counts continue from these values. */
    int (*write)(pg_counters *counters, const pg_plan *plan, const int64_t *values);
    /* The size of `state`: a fixed part, and a part for each term. */
    size_t state_size, term_state_size;
    /* It counts with a libpapi event set, which needs the lock to start, cannot count a process,
     * and recovers lost counters only by being reopened. */
    bool uses_libpapi;
} pg_engine;

#endif
