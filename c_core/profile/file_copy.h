/* A file that outlasts its path and takes no descriptor.
 *
 * A mapping holds on to it. But touching the mapping raises SIGBUS once the file is cut short, so
 * the kernel copies from it instead, each page when it is first needed. */
#ifndef PG_PROFILE_FILE_COPY_H
#define PG_PROFILE_FILE_COPY_H

#include "base/errors.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct pg_file_copy {
    unsigned char *bytes; /* zeros until they are fetched */
    size_t size;
    bool *has_page;
    const unsigned char *source;
    const char *path; /* or NULL until it is set */
    int descriptor;   /* or -1, once the path is known to lead to it */
    struct stat facts;
} pg_file_copy;

/* Each gives false if there is nothing to read. Close it either way. */
bool pg_copy_open(pg_file_copy *copy, const char *path);
bool pg_copy_of_memory(pg_file_copy *copy, const void *source, size_t size);
void pg_copy_close(pg_file_copy *copy);

/* The path must outlast it. */
void pg_copy_set_path(pg_file_copy *copy, const char *path);
/* Gives false once the file has been overwritten in place. */
bool pg_copy_is_intact(const pg_file_copy *copy);

/* Fills that part of `bytes`, unless the file is too short or has been overwritten. */
bool pg_copy_fetch(const pg_file_copy *copy, uint64_t offset, uint64_t size);
/* The same, and copies it on. */
bool pg_copy_read(const pg_file_copy *copy, uint64_t offset, void *bytes, size_t size);
/* The offset of a few bytes, or 0. It keeps nothing that it passes over. */
uint64_t pg_copy_find(const pg_file_copy *copy, const void *wanted, size_t size);

/* Copies from a mapping of this process, and gives false where touching it would raise a signal. */
bool pg_read_mapped(void *to, const void *from, size_t size);
/* Fails where that never works, since each module would then seem to be gone. */
int pg_check_reading(const char *call, papigen_error *error);

#endif
