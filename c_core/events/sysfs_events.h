/* Events as perf spells them from sysfs, such as msr/tsc/ and cpu/event=0x3c,umask=1/. */
#ifndef PG_EVENTS_SYSFS_EVENTS_H
#define PG_EVENTS_SYSFS_EVENTS_H

#include "base/errors.h"
#include "libpapi/encoding.h"

/* One counter of an event of sockets: a box of the uncore, on the CPU that stands for its socket.
 */
typedef struct pg_box {
    pg_encoding encoding;
    int descriptor; /* while there are users */
} pg_box;

typedef struct pg_boxes {
    pg_box *each;
    size_t count;
    double scale; /* from the sum of their counts to `unit` */
    char unit[32];
    size_t users; /* how many counters share the descriptors */
} pg_boxes;

bool pg_is_sysfs_name(const char *name);
/* The name is in lower case, and may end in :u= and :k= qualifiers. For an event of sockets it
 * gives lasting boxes, and as the encoding a placeholder that counts nothing. */
int pg_sysfs_encode(const char *name, pg_encoding *encoding, pg_boxes **boxes, const char *call,
                    papigen_error *error);

#endif
