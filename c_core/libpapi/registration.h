/* libpapi's own record of each thread and of the process. All of it needs the lock. */
#ifndef PG_LIBPAPI_REGISTRATION_H
#define PG_LIBPAPI_REGISTRATION_H

#include <stdbool.h>

/* Straight after PAPI_library_init. Those that give an int give libpapi's status. */
int pg_registration_start(bool host_initialised);
int pg_register_thread(void);
/* Unregisters this thread, unless the host program registered it. */
void pg_unregister_thread(void);
/* Has this thread stay in libpapi's list after it ends, though its sets still go. */
void pg_keep_thread_listed(void);
/* In a forked child. The thread must then register again. */
void pg_registration_after_fork(void);

/* Whether libpapi still takes the parent's running sets for this thread's. That happens when the
 * host program identifies threads by their kernel IDs, which a fork changes. */
bool pg_thread_has_parents_sets(void);

#endif
