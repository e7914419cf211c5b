#include "profile/index.h"

#include <stdlib.h>
#include <string.h>

typedef struct pg_index_slot {
    uint32_t hash;
    uint32_t number; /* the element's, from 1, or 0 if the slot is free */
} slot;

pg_id pg_index_find(const pg_index *index, uint32_t hash, pg_matcher *matches, const void *array,
                    const void *key) {
    for (size_t at = hash; index->capacity > 0; at++) {
        const slot *found = &index->slots[at & (index->capacity - 1)];
        if (found->number == 0) {
            break;
        }
        if (found->hash == hash && matches(array, found->number - 1, key)) {
            return found->number - 1;
        }
    }
    return PG_NONE;
}

static void place(slot *slots, size_t capacity, slot entry) {
    size_t at = entry.hash;
    while (slots[at & (capacity - 1)].number != 0) {
        at++;
    }
    slots[at & (capacity - 1)] = entry;
}

bool pg_index_add(pg_index *index, uint32_t hash) {
    if (4 * index->count >= 3 * index->capacity) {
        size_t larger = index->capacity ? 2 * index->capacity : 64;
        slot *slots = larger <= INT32_MAX ? calloc(larger, sizeof *slots) : NULL;
        if (!slots) {
            return false;
        }
        for (size_t i = 0; i < index->capacity; i++) {
            if (index->slots[i].number != 0) {
                place(slots, larger, index->slots[i]);
            }
        }
        free(index->slots);
        index->slots = slots;
        index->capacity = larger;
    }
    place(index->slots, index->capacity, (slot){hash, (uint32_t)++index->count});
    return true;
}

void pg_index_free(pg_index *index) {
    free(index->slots);
    *index = (pg_index){0};
}

uint32_t pg_hash(const void *bytes, size_t size) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word) {
            memcpy(&word, (const char *)bytes + at, sizeof word);
        } else {
            memcpy(&word, (const char *)bytes + at, size - at);
        }
        hash = (hash ^ word) * golden_ratio;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * golden_ratio >> 32);
}

/* The capacity is the next power of two, so it need not be kept. */
void *pg_grow(void *array, size_t count, size_t size) {
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? realloc(array, (count ? 2 * count : 1) * size) : array;
}
