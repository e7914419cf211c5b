/* The core's one lock, and what happens when a thread ends or the process forks.
 *
 * The lock is recursive. Take it before holding a handle, and never while holding one. A module
 * keeps its per-thread state in its own _Thread_local, which is still there when its hooks run. */
#ifndef PG_BASE_LOCK_H
#define PG_BASE_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Takes the lock without initialising PAPI, as pg_enter would. pg_leave must follow. */
void pg_lock(void);
void pg_leave(void);
bool pg_holds_lock(void);

/* Tells living threads apart, where the compiler allows without a call. */
static inline void *pg_thread_pointer(void) {
#if __GNUC__ >= 11 && (defined(__x86_64__) || defined(__aarch64__))
    return __builtin_thread_pointer();
#else
    return (void *)pthread_self();
#endif
}
/* A number for this thread that is never 0, and that no other thread ever has. */
uint64_t pg_thread_serial(void);
/* The kernel's ID for this thread. It makes a system call. */
int64_t pg_thread_tid(void);
/* Under the lock: has the hooks run when this thread ends. Gives false when out of memory. */
bool pg_thread_watch(void);

/* When a thread ends the hooks run in this order, and after a fork in the reverse. */
typedef enum pg_hook_level { PG_ABOVE_COUNTERS, PG_COUNTERS, PG_LIBPAPI } pg_hook_level;

/* What a module does when something happens. Each member may be NULL, and runs under the lock. */
typedef struct pg_hooks {
    pg_hook_level level;
    /* On a watched thread, as it ends. It does not run for the thread that ends the process. */
    void (*thread_exit)(void);
    /* Later, when any other copy of the core in the process has run its thread_exit too. */
    void (*thread_gone)(void);
    /* In a forked child, on its only thread. */
    void (*after_fork)(void);
    /* This thread is about to start other counters: stop any that run with nothing to measure. */
    void (*yield_counters)(void);
    struct pg_hooks *next;
} pg_hooks;

/* Under the lock. The hooks must be static. Adding them again does nothing. */
void pg_hooks_add(pg_hooks *hooks);
/* Under the lock: runs every yield_counters hook. */
void pg_yield_counters(void);

#endif
