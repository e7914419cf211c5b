/* What the kernel tells libpapi about a set that multiplexes or inherits.
 *
 * libpapi reads such a set one descriptor at a time. It ignores a read that fails, and gives 0 for
 * an event that never had a turn on the counters. So its reads are watched. */
#ifndef PG_COUNTING_TURNS_H
#define PG_COUNTING_TURNS_H

#include "counting/counters.h"

/* Nanoseconds for which a descriptor has wanted a counter, and has had one. */
typedef struct pg_times {
    uint64_t enabled, running;
} pg_times;

typedef struct pg_turns {
    size_t capacity;
    /* Of the last read. With rdpmc libpapi reads no descriptor, but then each has a counter. */
    size_t count;
    bool has_failed;
    struct {
        pg_times at_reset, latest;
    } descriptors[];
} pg_turns;

/* Under the lock, for a plan that was built. Gives NULL in `turns` if it needs no watching, and
 * false when out of memory. Release them with free. */
bool pg_turns_new(const pg_plan *plan, pg_turns **turns);
/* For counters that were just built. `turns` may be NULL. */
void pg_turns_clear(pg_turns *turns);

/* Records this thread's reads in `turns`, until it is called with NULL. */
void pg_turns_watch(pg_turns *turns);
/* Makes the last read the point from which turns are expected. */
void pg_turns_reset(pg_turns *turns);

/* Each fails if the last read gave a count that means nothing. */
int pg_turns_check_read(const pg_turns *turns, const char *call, papigen_error *error);
int pg_turns_check(const pg_turns *turns, const pg_plan *plan, const char *call,
                   papigen_error *error);

#endif
