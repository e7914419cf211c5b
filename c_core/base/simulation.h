/* The simulation that `papi simulate` runs a program in, and its totals. Nothing needs the lock.
 *
 * The command makes a folder with the name of the model, Callgrind's log of each process, and the
 * socket of a ledger, which adds up the counts of other processes. */
#ifndef PG_BASE_SIMULATION_H
#define PG_BASE_SIMULATION_H

#include <stdbool.h>
#include <stdint.h>

/* Callgrind's counts, in its order. */
enum {
    PG_FETCHES, /* one for each instruction */
    PG_DATA_LOADS,
    PG_DATA_STORES,
    PG_L1_FETCH_MISSES,
    PG_L1_LOAD_MISSES,
    PG_L1_STORE_MISSES,
    PG_LL_FETCH_MISSES,
    PG_LL_LOAD_MISSES,
    PG_LL_STORE_MISSES,
    PG_CONDITIONALS,
    PG_CONDITIONAL_MISSES,
    PG_INDIRECTS,
    PG_INDIRECT_MISSES,
    PG_SIMULATED_COUNTS
};

typedef struct pg_simulated_totals {
    int64_t counts[PG_SIMULATED_COUNTS];
    /* How often counts have been lost. Two totals can be subtracted only if they agree on it. */
    int64_t losses;
} pg_simulated_totals;

enum { PG_MODEL_SIZE = 256 };
/* The name of the model, or "" if nothing is simulated. */
const char *pg_simulated_model(void);
static inline bool pg_is_simulated(void) {
    return *pg_simulated_model();
}

/* These give 0 or an errno, which is ESRCH for a process outside the simulation. */
int pg_simulated_thread(pg_simulated_totals *totals);
/* With its descendants. With `from_exec`, it leaves out what the process does before exec. */
int pg_simulated_process(int process, bool from_exec, pg_simulated_totals *totals);

/* Instructions stand in for CPU time, which would be the simulator's. A failure gives 0 of them. */
typedef struct pg_instructions {
    int thread; /* Valgrind's number for it */
    int64_t of_thread, of_process;
} pg_instructions;
/* `thread` is such a number, or 0 for the calling thread. */
pg_instructions pg_simulated_instructions(int thread);

/* Between these two calls, the calling thread's work adds to no simulated count. They nest. */
void pg_hide_from_simulator(void);
void pg_show_to_simulator(void);

#endif
