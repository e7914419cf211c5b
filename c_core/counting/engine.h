/* Counters, and what an engine must do for them. Their users include counters.h. */
#ifndef PG_COUNTING_ENGINE_H
#define PG_COUNTING_ENGINE_H

#include "counting/plan.h"
#include "counting/values.h"

#include <stdatomic.h>

typedef struct pg_term {
    const pg_event *event;
    const pg_event *wanted_for; /* the first of the plan's events that needs it */
    /* For another component's: its reading at the start, and what is subtracted from each. */
    int64_t first, zero;
    bool was_written;
} pg_term;

/* Zero it before its first use. Once built it is linked into a list, so it must not move, and must
 * be released before its memory goes. Its owner keeps a release apart from a start, a read or a
 * stop on another thread, as by holding a handle. The core releases it when its thread ends (after
 * the thread_exit hooks) and in a forked child (before the after_fork hooks). */
typedef struct pg_counters {
    const struct pg_engine *engine; /* NULL if it is not built */
    uint64_t thread;                /* the pg_thread_serial that built it, or 0 */
    /* They count a process. They belong to no thread, and are never switched off. */
    bool is_shared;
    atomic_bool is_running;
    bool is_multiplexed;
    bool is_plain;       /* the figures are the values of the plan's events, in their order */
    bool has_own_events; /* libpapi was given the plan's events, and not their terms */
    bool counts_others;  /* and not the thread that built it */
    bool needs_new_descriptors; /* for each start */
    size_t term_count;
    pg_term *terms;       /* each once */
    int64_t *raw;         /* room for one reading */
    int64_t *spare;       /* and for another */
    size_t *term_indexes; /* of each event's terms in turn, among `terms` */
    pg_failure failure;   /* behind the last failure */

    /* The kernel's engine. */
    struct pg_group *groups;
    struct pg_group *only_group; /* set if one system call reads all the figures */
    bool needs_revival;
    /* libpapi's engine. */
    int number;
    bool is_of_other_component; /* and not the kernel's */
    int quirk;

    /* Points to how many of its thread's running counters use the PMU, or is NULL if it does not.
     */
    atomic_int *pmu_users;
    size_t descriptors;
    /* Whether it may keep them while it has nothing to count. If not, its owner releases it then.
     */
    bool is_kept;
    /* The owner sets these, to be kept. Under the lock, the function releases the counters if that
     * loses nothing, and must not wait. */
    bool (*release_if_idle)(uint64_t owner);
    uint64_t owner;
    struct pg_counters *previous, *next;
} pg_counters;

/* Why counters could not be opened or started, for diagnosis. */
typedef struct pg_refusal {
    int kernel_error;      /* an errno, or 0 */
    const pg_event *event; /* or NULL if it was an option */
    const char *option;
    bool lacks_room; /* the kernel took the request, and had no counters for it */
} pg_refusal;

/* Each gives PAPI's status, and on failure fills the refusal or the counters' trouble. */
typedef struct pg_engine {
    /* Under the lock. It fills `error` only if it names neither an event nor an option. */
    int (*open)(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal, const char *call,
                papigen_error *error);
    /* Under the lock, even after `open` failed. A forked child must leave its parent's counting. */
    void (*close)(pg_counters *counters, bool is_inherited);
    /* Counts from zero. */
    int (*start)(pg_counters *counters, const char *call, papigen_error *error);
    /* Gives the figures since the start or the last reset. */
    int (*read)(pg_counters *counters, int64_t *raw);
    /* Counts from zero: from the last read if there just was one. It also regains lost counters. */
    int (*reset)(pg_counters *counters, bool was_just_read);
    /* Stops, whether or not it can then read. */
    int (*stop)(pg_counters *counters, int64_t *raw);
} pg_engine;

extern const pg_engine pg_kernel_engine, pg_libpapi_engine;

/* Under the lock: refuses a plan for which libpapi is known to give wrong counts. */
int pg_libpapi_vouch(const pg_plan *plan, const char *call, papigen_error *error);

#endif
