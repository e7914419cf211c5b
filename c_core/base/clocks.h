/* The system's clocks. Define _GNU_SOURCE first. */
#ifndef PG_BASE_CLOCKS_H
#define PG_BASE_CLOCKS_H

#include <stdint.h>
#include <time.h>

/* Gives 0 for the clock of a thread or process that has gone. */
static inline int64_t pg_clock_ns(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? (int64_t)now.tv_sec * 1000000000 + now.tv_nsec : 0;
}

#endif
