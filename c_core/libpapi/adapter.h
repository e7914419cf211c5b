/* An adapter lets the core, which is compiled for one header, use another release's libpapi. It
 * puts wrappers into pg_papi that convert structs, and that translate constants by name. */
#ifndef PG_LIBPAPI_ADAPTER_H
#define PG_LIBPAPI_ADAPTER_H

#include "libpapi/generated/shim.h"

typedef struct pg_adapter {
    int version; /* the release's PAPI_VER_CURRENT */
    size_t event_info_size;
    /* Gives NULL. On failure it changes nothing, and gives the name of the unusable struct. */
    const char *(*install)(void);
} pg_adapter;

/* A constant that goes to libpapi or comes from it. */
typedef struct pg_crossing {
    int index; /* in papigen_constants() */
    enum { PG_SAME, PG_BY_NAME, PG_BIT } rule;
    const int64_t *values; /* for each adapter */
} pg_crossing;

#define PG_LACKS INT64_MIN

/* Both are generated, and end with zeros. The adapters are in order of age. */
extern const pg_adapter pg_adapters[];
extern const pg_crossing pg_crossings[];

/* Under the lock. Gives NULL, or the name of a struct or constant that rules the adapter out. */
const char *pg_adapter_adopt(const pg_adapter *adapter);

/* The rest is for the wrappers. */

/* Gives false if the value is no member of the group, or one that the loaded release lacks. */
bool pg_to_release(const char *group, int *value);
unsigned pg_bits_from_release(const char *group, unsigned bits);
/* Memory that lasts as libpapi's own record does, and is the same each time. Zero at first. */
void *pg_lasting_copy(const void *original, size_t size);
void pg_copy_text(char *to, size_t room, const char *from, size_t most);

static inline size_t pg_fewer(size_t one, size_t other) {
    return one < other ? one : other;
}

#endif
