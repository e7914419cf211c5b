/* Writing results to files. */
#ifndef PG_REPORT_FILE_H
#define PG_REPORT_FILE_H

#include "errors.h"

/* Replaces the file whole or not at all, through any symbolic link and keeping its permissions.
 * A device or a pipe is written directly. It may block, so do not hold the lock. */
int pg_write_file(const char *path, const void *bytes, size_t size, const char *call,
                  papigen_error *error);

#endif
