/* The kernel's counter descriptors that are opened for the core. Following libpapi's needs the
 * lock. */
#ifndef PG_LIBPAPI_DESCRIPTORS_H
#define PG_LIBPAPI_DESCRIPTORS_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* Once, after loading. From then on they close on exec. */
void pg_descriptors_watch(void);
/* The errno with which the kernel last refused one, or 0. Asking clears it. */
int pg_descriptors_take_refusal(void);
/* What the latest one was opened with: the fields that every kernel has, and zeros. */
const struct perf_event_attr *pg_descriptors_last_request(void);
/* In a forked child: closes those of the parent. */
void pg_descriptors_close_all(void);
/* Opens a disabled counter on this thread, for the core's own use and for the caller to close.
 * Gives -1, with errno, if the kernel refuses it. */
int pg_descriptors_open(struct perf_event_attr request);
/* The same, but it also gives -1 if the program may need the descriptor more. */
int pg_descriptors_open_spare(struct perf_event_attr request);
/* Whether the process can open a few more files. */
bool pg_descriptors_are_left(void);

#endif
