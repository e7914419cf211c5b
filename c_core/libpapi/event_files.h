/* The tables of events that the environment names. libpapi reads them as it starts, and crashes or
 * switches the CPU's events off on a faulty one, so the core reads them first. It needs the lock.
 */
#ifndef PG_LIBPAPI_EVENT_FILES_H
#define PG_LIBPAPI_EVENT_FILES_H

#include "base/errors.h"
#include "libpapi/event_table.h"

/* Before libpapi of that version starts. */
int pg_event_files_prepare(int version, const char *call, papigen_error *error);
/* PAPI_USER_EVENTS_FILE as it was then, or NULL. */
const char *pg_user_events_path(void);
const pg_event_table *pg_user_events_table(void);

#endif
