/* Reading memory that another thread or process may change or unmap meanwhile. */
#ifndef PG_SAMPLER_MEMORY_H
#define PG_SAMPLER_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives false, with errno, unless all of it could be read. */
bool pg_memory_read(int process, uint64_t address, void *bytes, size_t size);

/* A copy of the start of an object, so that many objects take one system call. */
typedef struct pg_glimpse {
    uint64_t address;
    size_t size;
    unsigned char bytes[304];
} pg_glimpse;

/* Fills them from their addresses. Those that it cannot fill are left empty. */
void pg_glimpses_take(int process, pg_glimpse *glimpses, size_t count);
/* Reads a part of the object, from the copy if that holds it. */
bool pg_glimpse_read(int process, const pg_glimpse *glimpse, size_t offset, void *bytes,
                     size_t size);

/* Copies of the last few pages that were read, for following a chain whose links lie together. */
enum { PG_SMALLEST_PAGE = 4096, PG_WINDOWS = 4 };
typedef struct pg_windows {
    int process;
    size_t opened;
    bool has_failed; /* and errno tells why */
    uint64_t addresses[PG_WINDOWS];
    unsigned char pages[PG_WINDOWS][PG_SMALLEST_PAGE];
} pg_windows;

/* Forgets what has been read. */
void pg_windows_reset(pg_windows *windows, int process);
/* The 64, 32 or 8 bits at an aligned address. After a failure they give 0. */
uint64_t pg_windows_word(pg_windows *windows, uint64_t address);
uint32_t pg_windows_int(pg_windows *windows, uint64_t address);
unsigned char pg_windows_byte(pg_windows *windows, uint64_t address);

#endif
