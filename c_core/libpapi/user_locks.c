/* libpapi's user locks, which check neither their number nor who holds them. */
#include "libpapi/generated/shim.h"
#include "libpapi/session.h"

#include <stdatomic.h>

/* The serial of each lock's holder, or 0. */
static _Atomic uint64_t holders[PAPI_NUM_LOCK];

static void release(int lock) {
    holders[lock] = 0;
    pg_papi.PAPI_unlock(lock);
}

static void release_own(void) {
    for (int lock = 0; lock < PAPI_NUM_LOCK; lock++) {
        if (holders[lock] == pg_thread_serial()) {
            release(lock);
        }
    }
}

static void release_those_of_lost_threads(void) {
    for (int lock = 0; lock < PAPI_NUM_LOCK; lock++) {
        if (holders[lock] && holders[lock] != pg_thread_serial()) {
            release(lock);
        }
    }
}

static pg_hooks hooks = {.thread_exit = release_own, .after_fork = release_those_of_lost_threads};

static int prepare(int lock, const char *call, papigen_error *error) {
    if (lock < 0 || lock >= PAPI_NUM_LOCK) {
        pg_fail_range(error, call, "lock");
        return PAPI_EINVAL;
    }
    PG_RETURN_ENTERED((pg_hooks_add(&hooks), PAPI_OK));
}

int papigen_lock(int lock, papigen_error *error) {
    const char *call = "lock";
    int status = prepare(lock, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    if (holders[lock] == pg_thread_serial()) {
        return pg_fail(error, PAPI_EINVAL, call, "Unlock it first.",
                       "this thread already holds the lock, and would wait for ever");
    }
    status = pg_papi.PAPI_lock(lock);
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    /* ThreadSanitizer cannot see libpapi's lock. An exchange shows it the order of holders. */
    atomic_exchange(&holders[lock], pg_thread_serial());
    return PAPI_OK;
}

int papigen_unlock(int lock, papigen_error *error) {
    const char *call = "unlock";
    int status = prepare(lock, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    if (holders[lock] != pg_thread_serial()) {
        return pg_fail(error, PAPI_EINVAL, call, "Unlock it on the thread that locked it.",
                       "this thread does not hold the lock");
    }
    release(lock);
    return PAPI_OK;
}
