/* Initialises PAPI once, and registers each thread with it. */
#include "libpapi/session.h"

#include "base/descriptors.h"
#include "libpapi/catalogue.h"
#include "libpapi/event_files.h"
#include "libpapi/generated/shim.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/loader.h"
#include "libpapi/openings.h"
#include "libpapi/paranoia.h"
#include "libpapi/publishing.h"
#include "libpapi/registration.h"
#include "libpapi/release.h"
#include "libpapi/sde.h"

#include <limits.h>

static bool is_initialised;
static _Thread_local bool is_ready;

static void on_thread_exit(void) {
    is_ready = false;
}

/* Unregistering destroys all of a thread's sets, those of other copies of the core too. */
static void on_thread_gone(void) {
    pg_unregister_thread();
    is_ready = false;
}

static void after_fork(void) {
    pg_registration_after_fork();
    pg_openings_close_all();
    is_ready = false;
}

static pg_hooks hooks = {.level = PG_LIBPAPI,
                         .thread_exit = on_thread_exit,
                         .thread_gone = on_thread_gone,
                         .after_fork = after_fork};

static int initialise(const char *call, papigen_error *error) {
    /* libpapi would succeed, with its components off for good. */
    if (!pg_descriptors_are_left()) {
        return pg_fail(error, PAPI_ECOUNT, call, "Close some files, or raise `ulimit -n`.",
                       "the process is out of file descriptors, so PAPI cannot be initialised");
    }
    int status = pg_load(call, error);
    /* A file whose name has no version may be of the newest release. */
    int version = pg_library_named_version() ? pg_library_named_version() : INT_MAX;
    status = status == PAPI_OK ? pg_event_files_prepare(version, call, error) : status;
    if (status != PAPI_OK) {
        return status;
    }
    bool host_initialised = pg_papi.PAPI_is_initialized() != PAPI_NOT_INITED;
    pg_catalogue_prepare();
    pg_openings_watch();
    pg_paranoia_prepare();
    pg_generic_pmu_prepare();
    pg_sde_load(); /* now, since the program may publish a counter later */
    pg_publish_waiting();
    status = pg_release_initialise(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    status = pg_registration_start(host_initialised);
    if (status != PAPI_OK) {
        return pg_fail(error, status, call,
                       "Call PAPI_thread_init straight after the program's own PAPI_library_init.",
                       "the program already uses PAPI from several threads without thread support");
    }
    pg_hooks_add(&hooks);
    is_initialised = true;
    return PAPI_OK;
}

static int prepare_thread(const char *call, papigen_error *error) {
    int status = is_initialised ? PAPI_OK : initialise(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    if (!pg_thread_watch()) {
        return pg_fail_memory(error, call);
    }
    status = pg_register_thread();
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    status = pg_release_check(call, error);
    is_ready = status == PAPI_OK;
    return status;
}

int pg_enter(const char *call, papigen_error *error) {
    pg_lock();
    int status = is_ready ? PAPI_OK : prepare_thread(call, error);
    if (status != PAPI_OK) {
        pg_leave();
    }
    return status;
}

bool pg_is_ready(void) {
    return is_ready;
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
