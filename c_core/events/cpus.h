/* Which CPU this is, even if libpfm and PAPI do not know it. All of it needs the lock. */
#ifndef PG_EVENTS_CPUS_H
#define PG_EVENTS_CPUS_H

#include <stdbool.h>

/* Such as GenuineIntel-6-8F, as in perf, or Arm-41-D49-r0p3. */
const char *pg_cpu_id(void);
/* Whether the word is a name such as zen4, or a shell pattern for IDs. */
bool pg_is_cpu_word(const char *word);
/* Whether this CPU has that name, or its ID matches that pattern. */
bool pg_cpu_is(const char *word);

#endif
