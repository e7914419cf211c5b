/* The way in for every call that needs libpapi. */
#ifndef PG_LIBPAPI_SESSION_H
#define PG_LIBPAPI_SESSION_H

#include "base/lock.h"
#include "base/result.h"

/* Initialises PAPI and registers this thread, if that is still to do. Takes no lock after that. */
int pg_ready(const char *call, papigen_error *error);
/* Whether that has already succeeded on this thread. */
bool pg_is_ready(void);

/* As pg_ready, then takes the lock, which keeps libpapi's unsafe calls apart from each other and
 * from fork. On success, pg_leave must follow. */
int pg_enter(const char *call, papigen_error *error);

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
