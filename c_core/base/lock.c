#define _GNU_SOURCE
#include "base/lock.h"

#include "base/handles.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_is_handled = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static pg_hooks *all_hooks;
static _Atomic uint64_t last_serial;

static _Thread_local unsigned lock_depth;
static _Thread_local uint64_t serial;

uint64_t pg_thread_serial(void) {
    if (!serial) {
        serial = ++last_serial;
    }
    return serial;
}

int64_t pg_thread_tid(void) {
    return syscall(SYS_gettid);
}

void pg_hooks_add(pg_hooks *hooks) {
    pg_hooks **end = &all_hooks;
    while (*end && *end != hooks) {
        end = &(*end)->next;
    }
    *end = hooks;
}

void pg_yield_counters(void) {
    for (const pg_hooks *hooks = all_hooks; hooks; hooks = hooks->next) {
        if (hooks->yield_counters) {
            hooks->yield_counters();
        }
    }
}

static void before_fork(void) {
    pg_lock();
    pg_handles_before_fork();
}

static void after_fork_in_parent(void) {
    pg_handles_after_fork(false);
    pg_leave();
}

static void after_fork_in_child(void) {
    pg_handles_after_fork(true);
    for (int level = PG_LIBPAPI; level >= PG_ABOVE_COUNTERS; level--) {
        for (const pg_hooks *hooks = all_hooks; hooks; hooks = hooks->next) {
            if (hooks->after_fork && (int)hooks->level == level) {
                hooks->after_fork();
            }
        }
    }
    pg_leave();
}

static void handle_fork(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void pg_lock(void) {
    if (lock_depth++ == 0) {
        pthread_once(&fork_is_handled, handle_fork);
        pthread_mutex_lock(&lock);
    }
}

void pg_leave(void) {
    if (--lock_depth == 0) {
        pthread_mutex_unlock(&lock);
    }
}

bool pg_holds_lock(void) {
    return lock_depth > 0;
}

static const char first_round, second_round;

/* Setting the key again brings the thread back for a second round of destructors. */
static void end_thread(void *round) {
    pg_lock();
    for (int level = PG_ABOVE_COUNTERS; level <= PG_LIBPAPI; level++) {
        for (const pg_hooks *hooks = all_hooks; hooks; hooks = hooks->next) {
            void (*hook)(void) = round == &first_round ? hooks->thread_exit : hooks->thread_gone;
            if (hook && (int)hooks->level == level) {
                hook();
            }
        }
    }
    if (round == &first_round) {
        pthread_setspecific(exit_key, &second_round);
    }
    pg_leave();
}

bool pg_thread_watch(void) {
    static bool has_key;
    has_key = has_key || pthread_key_create(&exit_key, end_thread) == 0;
    return has_key && pthread_setspecific(exit_key, &first_round) == 0;
}
