/* Raw libpapi, for every language's driver to run in its own process beside the binding.
 * A failure ends the program. */
#ifndef BASELINE_H
#define BASELINE_H

#ifdef __cplusplus
extern "C" {
#endif

#define BASELINE_SDE_EVENT "sde:::papigen::COUNT"
#define BASELINE_FIRST_EVENT "perf::PAGE-FAULTS"
#define BASELINE_SECOND_EVENT "perf::TASK-CLOCK"

/* The raw cases are raw_sde_read, raw_read, raw_start_stop and raw_hl_region.
 * Open, run and close one on the same thread, after the binding has initialised PAPI. */
void baseline_open(const char *name);
void baseline_run(long operations);
void baseline_close(void);
/* bare_read and bare_start_stop open the kernel's counters instead, and this gives their leader.
 * A driver runs them with bare.h, through the thinnest wrapper that its language allows. */
int baseline_leader(void);
/* Opens a software counter: a stopped one for thread 0, the caller, and otherwise one that runs. */
int baseline_counter(int event, long thread, int leader);

/* C's empty call into a shared library. */
void baseline_nothing(void);

/* How often this thread has called malloc and its kin. It needs allocations.c to be preloaded. */
long baseline_allocations(void);

#ifdef __cplusplus
}
#endif

#endif
