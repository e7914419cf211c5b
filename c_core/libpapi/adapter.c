#define _GNU_SOURCE
#include "libpapi/adapter.h"

#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

/* The adopted adapter's place in pg_adapters. */
static ptrdiff_t column;

/* The build's constant, or NULL unless both the build and the release have it. */
static const papigen_constant *in_both(const pg_crossing *crossing) {
    const papigen_constant *ours = &papigen_constants(NULL)[crossing->index];
    return ours->defined && crossing->values[column] != PG_LACKS ? ours : NULL;
}

const char *pg_adapter_adopt(const pg_adapter *adapter) {
    column = adapter - pg_adapters;
    for (const pg_crossing *each = pg_crossings; each->values; each++) {
        const papigen_constant *ours = each->rule == PG_SAME ? in_both(each) : NULL;
        if (ours && ours->value != each->values[column]) {
            return ours->name;
        }
    }
    return adapter->install();
}

bool pg_to_release(const char *group, int *value) {
    for (const pg_crossing *each = pg_crossings; each->values; each++) {
        const papigen_constant *ours = each->rule == PG_BY_NAME ? in_both(each) : NULL;
        if (ours && ours->value == *value && strcmp(ours->group, group) == 0) {
            *value = (int)each->values[column];
            return true;
        }
    }
    return false;
}

unsigned pg_bits_from_release(const char *group, unsigned bits) {
    unsigned translated = 0;
    for (const pg_crossing *each = pg_crossings; bits && each->values; each++) {
        const papigen_constant *ours = each->rule == PG_BIT ? in_both(each) : NULL;
        if (ours && bits & each->values[column] && strcmp(ours->group, group) == 0) {
            translated |= (unsigned)ours->value;
        }
    }
    return translated;
}

typedef struct lasting_copy {
    struct lasting_copy *next;
    const void *original;
    size_t size;
    max_align_t contents[];
} lasting_copy;

void *pg_lasting_copy(const void *original, size_t size) {
    static lasting_copy *copies;
    pg_lock();
    lasting_copy **copy = &copies;
    while (*copy && ((*copy)->original != original || (*copy)->size != size)) {
        copy = &(*copy)->next;
    }
    if (!*copy && (*copy = calloc(1, sizeof **copy + size))) {
        (*copy)->original = original;
        (*copy)->size = size;
    }
    void *contents = *copy ? (*copy)->contents : NULL;
    pg_leave();
    return contents;
}

void pg_copy_text(char *to, size_t room, const char *from, size_t most) {
    size_t length = strnlen(from, pg_fewer(room - 1, most));
    memcpy(to, from, length);
    to[length] = '\0';
}
