/* Writing results to files, and reading the kernel's. */
#ifndef PG_BASE_FILES_H
#define PG_BASE_FILES_H

#include "base/errors.h"

/* Replaces the file whole or not at all, through any symbolic link and keeping its permissions.
 * A device or a pipe is written directly. It may block, so do not hold the lock. */
int pg_write_file(const char *path, const void *bytes, size_t size, const char *call,
                  papigen_error *error);

/* Reads the first line of one of the kernel's small files, without its end. `path` may be relative
 * to the open `folder`. Gives false, with errno, if it cannot be opened or read. */
bool pg_read_line(int folder, const char *path, char *line, size_t size);

#endif
