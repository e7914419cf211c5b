/* Which of PAPI's own regions each thread is inside. All of it needs the lock. */
#ifndef PG_SETS_OPEN_REGIONS_H
#define PG_SETS_OPEN_REGIONS_H

#include <stdbool.h>
#include <stddef.h>

enum { PG_MOST_OPEN_REGIONS = 10 };

/* These are about the calling thread. Beginning and ending give libpapi's status. */
size_t pg_open_region_count(void);
const char *pg_innermost_open_region(void);
int pg_open_region_begin(const char *name);
int pg_open_region_end(void);
void pg_open_regions_end_own(void);

size_t pg_open_regions_everywhere(void);
/* At exit: has every thread end its regions. Gives false if one did not. */
bool pg_open_regions_end_all(void);
/* In a forked child. */
void pg_open_regions_forget(void);

#endif
