#include "libpapi/registration.h"

#include "base/lock.h"
#include "libpapi/generated/shim.h"
#include "libpapi/patches.h"

#include <unistd.h>

/* libpapi confuses threads whose identifiers are reused, and takes an attached set for the
 * property of the thread with the same number. So identifiers are unique, and above all kernel
 * thread IDs. The first goes to the thread that initialised PAPI, which may not be ours. */
#define FIRST_IDENTIFIER (1UL << 30)

static _Thread_local unsigned long identifier;
static _Thread_local bool is_ours;
static _Thread_local bool has_parents_sets;
static _Thread_local bool stays_listed;
static pid_t process;

static unsigned long identify_thread(void) {
    if (!identifier) {
        identifier = FIRST_IDENTIFIER + (unsigned long)pg_thread_serial();
    }
    return identifier;
}

static int count_threads(void) {
    int count = 0;
    pg_papi.PAPI_list_threads(NULL, &count);
    return count;
}

/* libpapi keeps the process ID just before the hardware record. */
static pid_t *recorded_process(void) {
    return (pid_t *)pg_unadapted.PAPI_get_hardware_info() - 1;
}

int pg_registration_start(bool host_initialised) {
    process = getpid();
    pg_patch_note(PG_LAYOUT_PROCESS_ID, *recorded_process() == process);
    is_ours = !host_initialised;
    identifier = FIRST_IDENTIFIER;
    int status = pg_papi.PAPI_thread_init(identify_thread);
    identifier = 0;
    return status;
}

int pg_register_thread(void) {
    int before = count_threads();
    int status = pg_papi.PAPI_register_thread();
    if (count_threads() > before) {
        is_ours = true;
    } else if (status == PAPI_OK && !identifier) {
        identifier = FIRST_IDENTIFIER;
    }
    return status;
}

void pg_unregister_thread(void) {
    if (is_ours) {
        pg_papi.PAPI_unregister_thread();
        is_ours = false;
    }
    if (stays_listed) {
        pg_papi.PAPI_register_thread();
    }
}

void pg_keep_thread_listed(void) {
    stays_listed = true;
}

/* Initialising again would be the usual step, but libpapi then keeps its table of native codes and
 * renumbers the table behind it, so that a code counts another event. Instead the thread drops its
 * sets, which closes descriptors without touching the parent's counters, and libpapi is told the
 * new process ID. */
void pg_registration_after_fork(void) {
    has_parents_sets = pg_papi.PAPI_unregister_thread() == PAPI_EBUG;
    is_ours = false;
    if (*recorded_process() == process) {
        *recorded_process() = process = getpid();
    } else {
        pg_patch_note(PG_LAYOUT_PROCESS_ID, false);
        pg_papi.PAPI_get_shared_lib_info = NULL;
        pg_explain_missing("PAPI_get_shared_lib_info",
                           "libpapi would list the parent's libraries in this forked child, "
                           "because its private record of the process ID was not found");
    }
}

bool pg_thread_has_parents_sets(void) {
    return has_parents_sets;
}
