/* A user's event set: a plan, and the counters last built from it. */
#ifndef PG_SETS_SET_H
#define PG_SETS_SET_H

#include "base/handles.h"
#include "base/text.h"
#include "counting/counters.h"
#include "libpapi/session.h"

/* Only whoever holds its handle may touch it. */
typedef struct pg_set {
    pg_counters counters;
    void *starter; /* while it runs. A thread that ends stops its sets, so reuse is harmless. */
    pg_plan plan;
    bool has_floats;
    bool lost_its_thread;
    int64_t thread_cpu_ns, family_cpu_ns; /* just before a measure */
    pg_text left_out;                     /* a line for each event of a group that it lacks */
    int64_t *scratch;                     /* a value for each event */
} pg_set;

extern __attribute__((visibility("hidden"))) pg_handles pg_sets;

int pg_fail_stale_set(papigen_set handle, const char *call, papigen_error *error)
    __attribute__((cold));

/* One change to a set: it alters a copy of the plan, which has room for `more_events` events. */
typedef struct pg_edit {
    int (*apply)(pg_plan *plan, const pg_event **events, const struct pg_edit *edit,
                 papigen_error *error);
    const char *call;
    const char *const *names;
    size_t name_count;
    size_t more_events;
    const pg_event *const *chosen; /* the events to add, where they have been found already */
} pg_edit;

/* Makes the change if the set is stopped and the result can be built, and otherwise none. */
int pg_set_edit(papigen_set handle, const pg_edit *edit, papigen_error *error);
/* The same, between pg_set_enter and pg_set_leave. */
int pg_set_edit_held(pg_set *set, const pg_edit *edit, papigen_error *error);
/* Creates a set with the events of users' lists, or with no list the default events. */
int pg_set_new(const char *const *texts, size_t count, bool counts_process, papigen_set *set,
               const char *call, papigen_error *error);

/* For a call that gives integers: fails if any of the set's events is floating-point. */
int pg_set_refuse_floats(const pg_set *set, const char *cure, const char *call,
                         papigen_error *error);

/* With no lock, after a stop: releases the counters of a set that may not keep them. */
void pg_set_close_idle(papigen_set handle);

/* Under the lock: libpapi's own number for the set, for the generated calls. */
int pg_set_number(papigen_set set, int *number, const char *call, papigen_error *error);

/* Takes the lock and holds the set. On success, pg_set_leave must follow. */
int pg_set_enter(papigen_set handle, pg_set **set, const char *call, papigen_error *error);
void pg_set_leave(papigen_set handle);

#endif
