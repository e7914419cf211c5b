/* The kernel's counter descriptors that the core opens itself. */
#ifndef PG_BASE_DESCRIPTORS_H
#define PG_BASE_DESCRIPTORS_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* Opens a disabled counter on this thread, for the core's own use and for the caller to close.
 * Gives -1, with errno, if the kernel refuses it. */
int pg_descriptors_open(struct perf_event_attr request);
/* The same, but it also gives -1 if the program may need the descriptor more. */
int pg_descriptors_open_spare(struct perf_event_attr request);
/* Whether the process can open a few more files. */
bool pg_descriptors_are_left(void);

#endif
