/* Counting on a CPU that libpfm does not know. All of it needs the lock. */
#ifndef PG_LIBPAPI_GENERIC_PMU_H
#define PG_LIBPAPI_GENERIC_PMU_H

#include <stdbool.h>

/* After loading libpapi, and before initialising it. */
void pg_generic_pmu_prepare(void);
/* Whether libpfm has no table for this CPU. */
bool pg_cpu_is_unknown(void);
/* Whether the kernel's generic events stand in for that table. */
bool pg_generic_pmu_is_on(void);

#endif
