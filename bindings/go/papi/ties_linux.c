#include "ties.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* 0 is never a valid handle, so it marks an entry that is free for reuse. */
#define UNUSED 0

struct entry {
    struct entry *next;
    int tie;
    _Atomic uint64_t handle; /* the one field that another thread writes */
    uint64_t depth;
};

struct ledger {
    struct ledger *next;
    struct entry *entries;
    bool holds_lock;
};

/* Guards the links between ledgers and between entries. A thread reads its own without it. */
static pthread_mutex_t links = PTHREAD_MUTEX_INITIALIZER;
static struct ledger *ledgers;
static _Thread_local struct ledger *own;

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void drop_ledger(void *dropped) {
    struct ledger *ledger = dropped;
    pthread_mutex_lock(&links);
    struct ledger **link = &ledgers;
    while (*link != ledger) {
        link = &(*link)->next;
    }
    *link = ledger->next;
    pthread_mutex_unlock(&links);

    while (ledger->entries != NULL) {
        struct entry *entry = ledger->entries;
        ledger->entries = entry->next;
        free(entry);
    }
    free(ledger);
    own = NULL;
}

static void create_exit_key(void) {
    has_exit_key = pthread_key_create(&exit_key, drop_ledger) == 0;
}

static bool open_ledger(void) {
    pthread_once(&exit_key_once, create_exit_key);
    struct ledger *ledger = calloc(1, sizeof *ledger);
    if (ledger == NULL || !has_exit_key || pthread_setspecific(exit_key, ledger) != 0) {
        free(ledger);
        return false;
    }
    pthread_mutex_lock(&links);
    ledger->next = ledgers;
    ledgers = ledger;
    pthread_mutex_unlock(&links);
    own = ledger;
    return true;
}

static uint64_t handle_of(struct entry *entry) {
    return atomic_load_explicit(&entry->handle, memory_order_relaxed);
}

static void set_handle(struct entry *entry, uint64_t handle) {
    atomic_store_explicit(&entry->handle, handle, memory_order_relaxed);
}

static struct entry *find(const struct ledger *ledger, int tie, uint64_t handle) {
    struct entry *entry = ledger == NULL ? NULL : ledger->entries;
    while (entry != NULL && (entry->tie != tie || handle_of(entry) != handle)) {
        entry = entry->next;
    }
    return entry;
}

static struct entry *unused_entry(int tie) {
    struct entry *entry = find(own, tie, UNUSED);
    if (entry != NULL || (own == NULL && !open_ledger())) {
        return entry;
    }
    entry = calloc(1, sizeof *entry);
    if (entry != NULL) {
        entry->tie = tie;
        pthread_mutex_lock(&links);
        entry->next = own->entries;
        own->entries = entry;
        pthread_mutex_unlock(&links);
    }
    return entry;
}

bool go_tie(int tie, uint64_t handle) {
    struct entry *entry = find(own, tie, handle);
    if (entry == NULL) {
        entry = unused_entry(tie);
        if (entry == NULL) {
            return false;
        }
        entry->depth = 0;
        set_handle(entry, handle);
    }
    entry->depth++;
    return true;
}

void go_untie_once(int tie, uint64_t handle) {
    struct entry *entry = find(own, tie, handle);
    if (entry != NULL && --entry->depth == 0) {
        set_handle(entry, UNUSED);
    }
}

void go_untie(int tie, uint64_t handle) {
    struct entry *entry = find(own, tie, handle);
    if (entry != NULL) {
        set_handle(entry, UNUSED);
    } else if (handle != GO_NO_HANDLE) {
        go_untie_everywhere(tie, handle);
    }
}

void go_untie_everywhere(int tie, uint64_t handle) {
    pthread_mutex_lock(&links);
    for (const struct ledger *ledger = ledgers; ledger != NULL; ledger = ledger->next) {
        struct entry *entry = find(ledger, tie, handle);
        if (entry != NULL) {
            /* Its thread may be reusing the entry for another handle. */
            uint64_t expected = handle;
            atomic_compare_exchange_strong(&entry->handle, &expected, UNUSED);
        }
    }
    pthread_mutex_unlock(&links);
}

int go_spare_locks(int taken) {
    struct ledger *ledger = own;
    if (ledger == NULL) {
        return taken;
    }
    struct entry *entry = ledger->entries;
    while (entry != NULL && handle_of(entry) == UNUSED) {
        entry = entry->next;
    }
    const int locks = taken + ledger->holds_lock;
    ledger->holds_lock = entry != NULL;
    return locks - ledger->holds_lock;
}
