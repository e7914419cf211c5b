/* The ring buffers in which the kernel leaves samples. */
#ifndef PG_SAMPLER_BUFFERS_H
#define PG_SAMPLER_BUFFERS_H

#include "sampler/cadence.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pg_buffer {
    struct perf_event_mmap_page *page; /* NULL until it is mapped */
    int descriptor;
    size_t size;
    uint64_t tail, head; /* the part that is being read */
    uint64_t lost;       /* records, as far as the buffer itself has told */
    pg_cadence cadence;
    bool is_muted;                          /* it does not wake the collector just now */
    struct pg_python_signal *python_signal; /* that each of its samples sends, or NULL */
} pg_buffer;

/* These need the lock. Buffers are locked memory, of which a user has little. */

/* The size for each of that many new buffers: what is wanted, or less to leave room for others. */
size_t pg_buffer_size(size_t wanted, size_t count);
/* Whether the buffers that exist take more than they should keep while idle. */
bool pg_buffers_are_scarce(void);
/* Makes do with less if it must. Gives 0 or an errno. */
int pg_buffer_map(pg_buffer *buffer, int descriptor, size_t size);
/* A forked child has none of the pages. */
void pg_buffer_unmap(pg_buffer *buffer, bool is_inherited);

/* These are for one reader at a time. */

/* Makes all that has been written so far readable. */
void pg_buffer_catch_up(pg_buffer *buffer);
/* The word of the next record with that number. The header is the first. */
uint64_t pg_buffer_word(const pg_buffer *buffer, size_t number);
struct perf_event_header pg_buffer_header(const pg_buffer *buffer);
/* Moves the next record to `words`, and gives its room back to the kernel. */
enum { PG_LONGEST_RECORD_WORDS = 8192 };
void pg_buffer_take(pg_buffer *buffer, uint64_t words[PG_LONGEST_RECORD_WORDS]);
void pg_buffer_discard(pg_buffer *buffer);

#endif
