/* Events as perf spells them from sysfs, such as msr/tsc/ and cpu/event=0x3c,umask=1/. */
#ifndef PG_EVENTS_SYSFS_EVENTS_H
#define PG_EVENTS_SYSFS_EVENTS_H

#include "base/errors.h"
#include "libpapi/encoding.h"

bool pg_is_sysfs_name(const char *name);
/* The name is in lower case, and may end in :u= and :k= qualifiers. */
int pg_sysfs_encode(const char *name, pg_encoding *encoding, const char *call,
                    papigen_error *error);

#endif
