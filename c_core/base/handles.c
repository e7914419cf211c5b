/* A handle is, from its low bits up: the slot, its generation, the table and the fork count. */
#include "base/handles.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { GENERATION_SHIFT = 20, TAG_SHIFT = 52, TAGS = 16, FORK_SHIFT = 56, FORKS = 128 };
_Static_assert(PG_MAX_HANDLES == 1 << GENERATION_SHIFT, "the slot fills the low bits");

static pg_handles *tables;
static unsigned forks;

static pg_slot *slot_at(pg_handles *table, size_t index) {
    return &table->chunks[index / PG_CHUNK_SLOTS][index % PG_CHUNK_SLOTS];
}

static bool add_slot(pg_handles *table) {
    if (table->used == PG_MAX_HANDLES) {
        return false;
    }
    if (table->used % PG_CHUNK_SLOTS == 0) {
        pg_slot *chunk = aligned_alloc(_Alignof(pg_slot), PG_CHUNK_SLOTS * sizeof *chunk);
        if (!chunk) {
            return false;
        }
        memset(chunk, 0, PG_CHUNK_SLOTS * sizeof *chunk);
        table->chunks[table->used / PG_CHUNK_SLOTS] = chunk;
    }
    table->first_free = ++table->used;
    return true;
}

uint64_t pg_handle_new(pg_handles *table, void *object) {
    if (!table->tag) {
        table->tag = tables ? tables->tag + 1 : 1;
        table->next = tables;
        tables = table;
    }
    if (!table->first_free && !add_slot(table)) {
        return 0;
    }
    uint64_t index = table->first_free - 1;
    pg_slot *slot = slot_at(table, index);
    table->first_free = slot->next_free;
    uint64_t handle = index | (uint64_t)++slot->generation << GENERATION_SHIFT |
                      (uint64_t)(table->tag % TAGS) << TAG_SHIFT |
                      (uint64_t)(forks % FORKS) << FORK_SHIFT;
    slot->object = object;
    slot->word = handle;
    return handle;
}

bool pg_slot_wait(pg_slot *slot, uint64_t handle) {
    if ((slot->word & ~PG_HELD) != handle) {
        return false;
    }
    for (uint32_t ticket = slot->next_ticket++;; sched_yield()) {
        uint64_t word = handle;
        if (slot->now_serving == ticket &&
            (atomic_compare_exchange_strong(&slot->word, &word, handle | PG_HELD) ||
             word != (handle | PG_HELD))) {
            slot->now_serving++;
            return word == handle;
        }
    }
}

void *pg_handle_remove(pg_handles *table, uint64_t handle) {
    pg_slot *slot = pg_handle_hold(table, handle);
    if (!slot) {
        return NULL;
    }
    slot->word = 0;
    /* A slot that has used up its generations retires, so that no handle ever comes back. */
    if (slot->generation != UINT32_MAX) {
        slot->next_free = table->first_free;
        table->first_free = (uint32_t)(handle % PG_MAX_HANDLES) + 1;
    }
    return pg_slot_object(slot);
}

uint64_t pg_handle_next(pg_handles *table, uint64_t previous) {
    for (size_t index = previous ? previous % PG_MAX_HANDLES + 1 : 0; index < table->used;
         index++) {
        uint64_t word = slot_at(table, index)->word;
        if (word) {
            return word & ~PG_HELD;
        }
    }
    return 0;
}

void pg_handles_forget(pg_handles *table) {
    for (uint64_t handle = 0; (handle = pg_handle_next(table, handle));) {
        pg_handle_remove(table, handle);
    }
}

bool pg_handle_is_inherited(uint64_t handle) {
    return handle >> TAG_SHIFT != 0 && handle >> FORK_SHIFT < forks % FORKS;
}

void pg_handles_before_fork(void) {
    for (pg_handles *table = tables; table; table = table->next) {
        for (uint64_t handle = 0; (handle = pg_handle_next(table, handle));) {
            pg_handle_hold(table, handle);
        }
    }
}

void pg_handles_after_fork(bool in_child) {
    for (pg_handles *table = tables; table; table = table->next) {
        for (uint64_t handle = 0; (handle = pg_handle_next(table, handle));) {
            pg_handle_let_go(pg_handle_slot(table, handle), handle);
        }
        /* Whoever was waiting stayed with the parent. */
        for (size_t index = 0; in_child && index < table->used; index++) {
            slot_at(table, index)->now_serving = slot_at(table, index)->next_ticket;
        }
    }
    if (in_child) {
        forks++;
    }
}
