/* What this kernel lets this user count. */
#ifndef PG_BASE_PERMISSIONS_H
#define PG_BASE_PERMISSIONS_H

#include "base/errors.h"

/* What the kernel says to a request to count this thread's instructions: 0, or an errno. */
int pg_probe_hardware(void);
bool pg_lacks_hardware(void);
/* The kernel's perf_event_paranoid, or PG_NO_PERF_EVENTS if it has no such setting. */
enum { PG_NO_PERF_EVENTS = -1000 };
#define PG_PARANOIA_FILE "/proc/sys/kernel/perf_event_paranoid"
int pg_paranoia(void);
/* The level, from 0 to 3, at which an ordinary user could count what this process can. */
int pg_paranoia_in_effect(void);
/* Whether a seccomp filter, as in a container, refuses every perf_event_open. */
bool pg_is_filtered(void);

/* For a hardware event that does not count here. A machine with no counters comes before `cause`,
 * which is NULL if the kernel refused the event. */
int pg_fail_unavailable(const char *event, const char *cause, const char *call,
                        papigen_error *error);
/* `needed` is the highest perf_event_paranoid that allows `what`. `event` may be NULL. */
int pg_fail_permission(const char *event, const char *what, int needed, const char *call,
                       papigen_error *error);

#endif
