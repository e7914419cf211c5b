/* Filling the error record. Each function returns the code, and accepts a NULL record.
 *
 * A cause is a lower-case clause with no full stop. A cure is one or more whole sentences. */
#ifndef PG_BASE_ERRORS_H
#define PG_BASE_ERRORS_H

#include "base/generated/internal.h"

#define PG_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* The message is "<call> failed: <cause>. <cure> [<name>]". */
#define pg_fail(error, code, call, ...) pg_fail_event(error, code, call, NULL, __VA_ARGS__)

/* The message is "cannot count <event>: <cause>. <cure> [<name>]", unless the event is NULL. */
int pg_fail_event(papigen_error *error, int code, const char *call, const char *event,
                  const char *cure, const char *cause_format, ...) PG_PRINTF(6)
    __attribute__((cold));

/* The event may be NULL. `call` and `error` must be in scope. */
#define PG_FAIL_ABOUT(event, code, ...) pg_fail_event(error, code, call, event, __VA_ARGS__)

int pg_fail_memory(papigen_error *error, const char *call) __attribute__((cold));
int pg_fail_null(papigen_error *error, const char *call, const char *parameter);
int pg_fail_missing(papigen_error *error, const char *call, const char *papi_function);
/* Under the lock: has pg_fail_missing give this cause, for a function that the core took away. */
void pg_explain_missing(const char *papi_function, const char *cause);
/* For an argument that the C parameter cannot hold, or a constant that this PAPI lacks. */
int pg_fail_range(papigen_error *error, const char *call, const char *parameter);
/* For a status from libpapi, when nothing more is known. */
int pg_fail_status(papigen_error *error, int code, const char *call);

static inline int pg_check_status(int status, const char *call, papigen_error *error) {
    return status == PAPI_OK ? PAPI_OK : pg_fail_status(error, status, call);
}

#define PG_BUILT_VERSION ((int)PAPI_VER_CURRENT)
/* The PAPI_VER_CURRENT of the loaded libpapi, for messages. Until it is known, the build's. */
int pg_loaded_version(void);
void pg_note_loaded_version(int version);

/* What the code means, in PAPI's words. */
void pg_describe_code(char *text, size_t size, int code);

/* Names the event in a record that pg_fail has filled, and leaves its message as it is. */
void pg_error_set_event(papigen_error *error, const char *event);

/* Leaves the function with an error if a parameter is NULL. `call` and `error` must be in scope. */
#define PG_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (!(pointer)) {                                                                          \
            return pg_fail_null(error, call, #pointer);                                            \
        }                                                                                          \
    } while (0)

#endif
