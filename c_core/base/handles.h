/* Tables of generation-tagged handles. A static, zeroed table is ready for use.
 *
 * A handle is never 0, fits int64, and belongs to one table. Look-up takes no shared lock. */
#ifndef PG_BASE_HANDLES_H
#define PG_BASE_HANDLES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PG_CHUNK_SLOTS = 256, PG_CHUNKS = 4096, PG_MAX_HANDLES = PG_CHUNK_SLOTS * PG_CHUNKS };
#define PG_HELD (UINT64_C(1) << 63)

/* Slots are never freed, and each has a cache line to itself. */
typedef struct pg_slot {
    _Alignas(64) _Atomic uint64_t word; /* the handle, plus PG_HELD while held; 0 when free */
    void *_Atomic object;
    /* Those who wait take turns, or a thread that reads in a loop would keep the rest out. */
    _Atomic uint32_t next_ticket, now_serving;
    uint32_t generation;
    uint32_t next_free;
} pg_slot;

typedef struct pg_handles {
    pg_slot *_Atomic chunks[PG_CHUNKS];
    uint32_t used;
    uint32_t first_free; /* an index plus 1, or 0 */
    uint32_t tag;
    struct pg_handles *next;
} pg_handles;

/* Under the lock. Gives 0 when out of memory or of handles. */
uint64_t pg_handle_new(pg_handles *table, void *object);
/* Under the lock. Waits for any holder, makes the handle stale and gives its object, or gives NULL
 * if it was stale already. */
void *pg_handle_remove(pg_handles *table, uint64_t handle);
/* Under the lock: the next live handle after `previous` (start with 0), or 0. */
uint64_t pg_handle_next(pg_handles *table, uint64_t previous);
/* For an after_fork hook: makes every handle stale. Without it, handles outlive a fork. */
void pg_handles_forget(pg_handles *table);
/* Whether an ancestor of this process made the handle. */
bool pg_handle_is_inherited(uint64_t handle);

static inline pg_slot *pg_handle_slot(pg_handles *table, uint64_t handle) {
    size_t index = handle % PG_MAX_HANDLES;
    pg_slot *chunk =
        atomic_load_explicit(&table->chunks[index / PG_CHUNK_SLOTS], memory_order_acquire);
    return chunk && (int64_t)handle > 0 ? &chunk[index % PG_CHUNK_SLOTS] : NULL;
}

/* The object, or NULL if the handle is stale. It writes nothing, so threads can share a handle at
 * no cost, but only the lock keeps the object from being removed meanwhile. */
static inline void *pg_handle_peek(pg_handles *table, uint64_t handle) {
    pg_slot *slot = pg_handle_slot(table, handle);
    if (!slot) {
        return NULL;
    }
    void *object = atomic_load_explicit(&slot->object, memory_order_acquire);
    uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
    return (word & ~PG_HELD) == handle ? object : NULL;
}

bool pg_slot_wait(pg_slot *slot, uint64_t handle);

static inline bool pg_slot_try(pg_slot *slot, uint64_t handle) {
    uint64_t expected = handle;
    return atomic_load_explicit(&slot->next_ticket, memory_order_relaxed) ==
               atomic_load_explicit(&slot->now_serving, memory_order_relaxed) &&
           atomic_compare_exchange_strong_explicit(&slot->word, &expected, handle | PG_HELD,
                                                   memory_order_acquire, memory_order_relaxed);
}

/* Holds the handle against other holders, removal and fork, for one atomic operation. Gives NULL
 * if it is stale. Others spin meanwhile, so be brief; then call pg_handle_let_go. */
static inline pg_slot *pg_handle_hold(pg_handles *table, uint64_t handle) {
    pg_slot *slot = pg_handle_slot(table, handle);
    return slot && (pg_slot_try(slot, handle) || pg_slot_wait(slot, handle)) ? slot : NULL;
}

/* The same, but it gives NULL where that would wait. */
static inline pg_slot *pg_handle_try(pg_handles *table, uint64_t handle) {
    pg_slot *slot = pg_handle_slot(table, handle);
    return slot && pg_slot_try(slot, handle) ? slot : NULL;
}

static inline void *pg_slot_object(pg_slot *slot) {
    return atomic_load_explicit(&slot->object, memory_order_relaxed);
}

static inline void pg_handle_let_go(pg_slot *slot, uint64_t handle) {
    atomic_store_explicit(&slot->word, handle, memory_order_release);
}

/* For the fork handlers, under the lock. */
void pg_handles_before_fork(void);
void pg_handles_after_fork(bool in_child);

#endif
