/* The lock, initialisation, and what happens when a thread ends or the process forks. */
#define _GNU_SOURCE
#include "libpapi/runtime.h"

#include "base/handles.h"
#include "counting/counters.h"
#include "libpapi/descriptors.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/loader.h"
#include "libpapi/registration.h"
#include "libpapi/sde.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_is_handled = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool is_initialised;
static pg_hooks *all_hooks;
static _Atomic uint64_t last_serial;

static _Thread_local unsigned lock_depth;
static _Thread_local bool is_ready;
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
    if (is_initialised) {
        pg_counters_abandon_all();
        pg_registration_after_fork();
        pg_descriptors_close_all();
        is_ready = false;
    }
    for (const pg_hooks *hooks = all_hooks; hooks; hooks = hooks->next) {
        if (hooks->after_fork) {
            hooks->after_fork();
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

/* Unregistering destroys all of a thread's sets, so it waits for a second round of destructors.
 * By then any other copy of the core in the process has released its own. */
static const char first_round, second_round;

static void end_thread(void *round) {
    pg_lock();
    for (const pg_hooks *hooks = all_hooks; hooks; hooks = hooks->next) {
        if (hooks->thread_exit && round == &first_round) {
            hooks->thread_exit();
        }
    }
    pg_counters_release_thread();
    if (round == &first_round) {
        pthread_setspecific(exit_key, &second_round);
    } else {
        pg_unregister_thread();
    }
    is_ready = false;
    pg_leave();
}

static int initialise(const char *call, papigen_error *error) {
    /* libpapi would succeed, with its components off for good. */
    if (!pg_descriptors_are_left()) {
        return pg_fail(error, PAPI_ECOUNT, call, "Close some files, or raise `ulimit -n`.",
                       "the process is out of file descriptors, so PAPI cannot be initialised");
    }
    int status = pg_load(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    bool host_initialised = pg_papi.PAPI_is_initialized() != PAPI_NOT_INITED;
    pg_descriptors_watch();
    pg_generic_pmu_prepare();
    pg_sde_prepare();
    status = pg_papi.PAPI_library_init(PAPI_VER_CURRENT);
    if (status == PAPI_EINVAL || (status >= 0 && status != PAPI_VER_CURRENT)) {
        return pg_fail_release(error, call);
    }
    if (status < 0) {
        return pg_fail_status(error, status, call);
    }
    status = pg_registration_start(host_initialised);
    if (status != PAPI_OK) {
        return pg_fail(error, status, call,
                       "Call PAPI_thread_init straight after the program's own PAPI_library_init.",
                       "the program already uses PAPI from several threads without thread support");
    }
    if (pthread_key_create(&exit_key, end_thread) != 0) {
        return pg_fail_memory(error, call);
    }
    pg_counters_prepare();
    is_initialised = true;
    return PAPI_OK;
}

static int prepare_thread(const char *call, papigen_error *error) {
    int status = is_initialised ? PAPI_OK : initialise(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    if (pthread_setspecific(exit_key, &first_round) != 0) {
        return pg_fail_memory(error, call);
    }
    status = pg_register_thread();
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    is_ready = true;
    return PAPI_OK;
}

int pg_enter(const char *call, papigen_error *error) {
    pg_lock();
    int status = is_ready ? PAPI_OK : prepare_thread(call, error);
    if (status != PAPI_OK) {
        pg_leave();
    }
    return status;
}

int pg_ready(const char *call, papigen_error *error) {
    if (is_ready) {
        return PAPI_OK;
    }
    PG_RETURN_ENTERED(PAPI_OK);
}

int papigen_init(papigen_error *error) {
    return pg_ready("init", error);
}
