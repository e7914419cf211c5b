/* Finds the elements of a growing array by their content. Zero is an empty index. */
#ifndef PG_PROFILE_INDEX_H
#define PG_PROFILE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An element's place in its array. */
typedef uint32_t pg_id;
#define PG_NONE UINT32_MAX

typedef struct pg_index {
    struct pg_index_slot *slots;
    size_t capacity, count;
} pg_index;

/* Whether that element of the array equals the key. */
typedef bool pg_matcher(const void *array, pg_id id, const void *key);

/* Gives PG_NONE if there is no such element. */
pg_id pg_index_find(const pg_index *index, uint32_t hash, pg_matcher *matches, const void *array,
                    const void *key);
/* Records the array's next element. Gives false when out of memory. */
bool pg_index_add(pg_index *index, uint32_t hash);
void pg_index_free(pg_index *index);

uint32_t pg_hash(const void *bytes, size_t size);

/* Makes room for one more element in an array that only this function has ever grown. Gives the
 * array, or NULL when out of memory, and the old one is then still good. */
void *pg_grow(void *array, size_t count, size_t size);

#endif
