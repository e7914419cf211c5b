/* The process and its threads. pg_ready, pg_enter and pg_leave are in shim_support.h.
 *
 * "The lock" is the one that pg_enter takes. It is recursive. Take it before holding a handle, and
 * never while holding one. A module keeps its per-thread state in its own _Thread_local, which is
 * still there when its hooks run. */
#ifndef PG_LIBPAPI_RUNTIME_H
#define PG_LIBPAPI_RUNTIME_H

#include "base/errors.h"

/* Takes the lock without initialising PAPI, for calls that cannot fail. pg_leave must follow. */
void pg_lock(void);
bool pg_holds_lock(void);

/* A number for this thread that is never 0, and that no other thread ever has. */
uint64_t pg_thread_serial(void);
/* The kernel's ID for this thread. It makes a system call. */
int64_t pg_thread_tid(void);

/* What a module does when something happens. Each member may be NULL, and runs under the lock. */
typedef struct pg_hooks {
    /* On a thread that has called pg_ready or pg_enter, as it ends. Its counters still work.
     * It does not run for the thread that ends the process. */
    void (*thread_exit)(void);
    /* In a forked child, on its only thread. Every pg_counters is already released. */
    void (*after_fork)(void);
    /* This thread is about to start other counters: stop any that run with nothing to measure. */
    void (*yield_counters)(void);
    struct pg_hooks *next;
} pg_hooks;

/* Under the lock. The hooks must be static. Adding them again does nothing. */
void pg_hooks_add(pg_hooks *hooks);
/* Under the lock: runs every yield_counters hook. */
void pg_yield_counters(void);

/* Leaves the function with the value of `work`, evaluated between pg_enter and pg_leave. `call` and
 * `error` must be in scope. */
#define PG_RETURN_ENTERED(work)                                                                    \
    do {                                                                                           \
        int entered_status = pg_enter(call, error);                                                \
        if (entered_status == PAPI_OK) {                                                           \
            entered_status = (work);                                                               \
            pg_leave();                                                                            \
        }                                                                                          \
        return entered_status;                                                                     \
    } while (0)

#endif
