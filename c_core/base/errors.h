/* Filling the error record. Each function returns the code, and accepts a NULL record.
 *
 * A cause is a lower-case clause with no full stop. A cure is one or more whole sentences. */
#ifndef PG_BASE_ERRORS_H
#define PG_BASE_ERRORS_H

#include "libpapi/shim_support.h"

#define PG_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* The message is "<call> failed: <cause>. <cure> [<name>]". */
int pg_fail(papigen_error *error, int code, const char *call, const char *cure, const char *cause,
            ...) PG_PRINTF(5) __attribute__((cold));

/* The message is "cannot count <event>: <cause>. <cure> [<name>]". */
int pg_fail_event(papigen_error *error, int code, const char *call, const char *event,
                  const char *cure, const char *cause, ...) PG_PRINTF(6) __attribute__((cold));

int pg_fail_memory(papigen_error *error, const char *call) __attribute__((cold));

/* Names the event in a record that pg_fail has filled, and leaves its message as it is. */
void pg_error_set_event(papigen_error *error, const char *event);

/* Gives the caller a copy of the text, to release with papigen_free. */
int pg_give_text(const char *text, char **result, const char *call, papigen_error *error);

/* Leaves the function with an error if a parameter is NULL. `call` and `error` must be in scope. */
#define PG_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (!(pointer)) {                                                                          \
            return pg_fail_null(error, call, #pointer);                                            \
        }                                                                                          \
    } while (0)

#endif
