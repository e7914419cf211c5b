/* What the generated shim needs from the hand-written runtime. */
#ifndef PG_LIBPAPI_SHIM_SUPPORT_H
#define PG_LIBPAPI_SHIM_SUPPORT_H

#include "papigen.h"

/* Initialises PAPI and registers this thread, if that is still to do. Takes no lock after that. */
int pg_ready(const char *call, papigen_error *error);

/* As pg_ready, then takes the lock that keeps libpapi's unsafe calls apart from each other and
 * from fork. On success, pg_leave must follow. */
int pg_enter(const char *call, papigen_error *error);
void pg_leave(void);

/* These fill the error record and return the code. The first explains a status from libpapi. */
int pg_fail_status(papigen_error *error, int code, const char *call);
int pg_fail_null(papigen_error *error, const char *call, const char *parameter);
int pg_fail_missing(papigen_error *error, const char *call, const char *papi_function);
/* For an argument that the C parameter cannot hold, or a constant that this PAPI lacks. */
int pg_fail_range(papigen_error *error, const char *call, const char *parameter);

/* Between pg_enter and pg_leave: the code of an event, and libpapi's number for a set. */
int pg_event_code(const char *event, int *code, const char *call, papigen_error *error);
int pg_set_number(papigen_set set, int *number, const char *call, papigen_error *error);

/* A result is a zeroed root with any number of zeroed parts, all released by papigen_free(root).
 * Only pg_result_new's NULL needs checking at once: after a part fails, the root remembers. */
void *pg_result_new(size_t count, size_t size);
void *pg_result_part(void *root, size_t count, size_t size);
/* Copies text up to its NUL or `most` bytes. Gives "" for NULL, and when out of memory. */
const char *pg_result_text(void *root, const char *text, size_t most);
/* Returns 0 if the root and all its parts were allocated. Otherwise frees it and fails. */
int pg_result_check(void *root, const char *call, papigen_error *error);

#endif
