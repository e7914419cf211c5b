/* The kernel's counter descriptors that the core opens itself. */
#ifndef PG_BASE_DESCRIPTORS_H
#define PG_BASE_DESCRIPTORS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

/* perf_event_open, for a descriptor that closes on exec. Gives -1, with errno, on a refusal. */
int pg_descriptors_open_for(struct perf_event_attr request, int thread, int cpu, int leader);
/* Opens a disabled counter on this thread, for the core's own use and for the caller to close.
 * Gives -1, with errno, if the kernel refuses it. */
int pg_descriptors_open(struct perf_event_attr request);
/* How many descriptors may stay open with nothing to count: a quarter of the limit. */
size_t pg_descriptors_allowance(void);
/* All descriptors below this one are in use. It is SIZE_MAX if none is free. */
size_t pg_descriptors_lowest_free(void);
/* Whether the process can open a few more files. */
bool pg_descriptors_are_left(void);

#endif
