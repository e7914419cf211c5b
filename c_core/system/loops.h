/* Loops whose counts are known, for the self-test. */
#ifndef PG_SYSTEM_LOOPS_H
#define PG_SYSTEM_LOOPS_H

#include <stdbool.h>
#include <stddef.h>

/* What the loops below do in all their rounds, apart from a few instructions to enter and leave. */
enum { PG_ROUNDS = 1 << 20, PG_BRANCHES = 3 * PG_ROUNDS };
#ifdef __aarch64__
enum { PG_INSTRUCTIONS = 6 * PG_ROUNDS, PG_FLOPS = (1 + 2 + 4) * PG_ROUNDS };
#else
enum { PG_INSTRUCTIONS = 5 * PG_ROUNDS, PG_FLOPS = (1 + 2 + 8) * PG_ROUNDS };
#endif
enum { PG_LOADS = 1 << 18, PG_PAGES = 1000, PG_SLEEPS = 20, PG_BUFFER_BYTES = 64 << 20 };

/* Tells whether this CPU can run the loops that are written in assembly. */
bool pg_loops_run_here(void);
bool pg_flops_run_here(void);

/* Each takes a page-aligned buffer of PG_BUFFER_BYTES, which some ignore. */
typedef void pg_loop(char *buffer);

/* A round has a branch that is not taken, an indirect one and a taken one. It runs
 * PG_INSTRUCTIONS and PG_BRANCHES. */
pg_loop pg_loop_branches;
/* A round has one branch that goes either way at random, so half of them are mispredicted. */
pg_loop pg_loop_random_conditions, pg_loop_random_targets;
/* A round has scalar, vector and fused multiply-add instructions, in double precision. */
pg_loop pg_loop_flops;
/* PG_LOADS loads that find their data in the level 1 cache, in a later one, or after
 * pg_buffer_flush in none. */
pg_loop pg_loop_load_near, pg_loop_load_farther, pg_loop_load_memory;
/* Reads the whole buffer. */
pg_loop pg_loop_stream;
/* Writes to PG_PAGES pages, each of which faults after pg_buffer_release. */
pg_loop pg_loop_touch;
/* Sleeps PG_SLEEPS times for a millisecond. */
pg_loop pg_loop_sleep;

/* These prepare the buffer. Its pages are all the same page of zeros until they are filled. A flush
 * fills it too, and then removes it from all caches. */
pg_loop pg_buffer_fill, pg_buffer_flush, pg_buffer_release;

#endif
