#define _GNU_SOURCE
#include "pins.h"

#include "base/clocks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* 0 is never a valid handle, so it marks an entry that is free for reuse. */
#define UNUSED 0

struct entry {
    struct entry *next;
    int kind;
    _Atomic uint64_t handle; /* the one field that another thread writes */
    uint64_t depth;
};

struct thread_pins {
    struct thread_pins *next;
    struct entry *entries;
    atomic_bool holds_lock;
    bool is_tallied;
    clockid_t cpu_clock;
    int64_t cpu_ns; /* when note_cpu_time last looked */
};

int32_t go_held_threads, go_untallied_threads;

/* Guards the links between threads and between entries. A thread reads its own without it. */
static pthread_mutex_t links = PTHREAD_MUTEX_INITIALIZER;
static struct thread_pins *threads;
static int32_t thread_count;
static _Thread_local struct thread_pins *own;

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static bool holds_lock(const struct thread_pins *thread) {
    return atomic_load_explicit(&thread->holds_lock, memory_order_relaxed);
}

/* The CPU time that threads have used while they were locked, since anyone last asked. */
static int64_t held_cpu_ns;

/* It needs `links`. */
static void note_cpu_time(struct thread_pins *thread) {
    int64_t cpu_ns = pg_clock_ns(thread->cpu_clock);
    held_cpu_ns += holds_lock(thread) ? cpu_ns - thread->cpu_ns : 0;
    thread->cpu_ns = cpu_ns;
}

static void set_holds_lock(struct thread_pins *thread, bool holds) {
    if (holds == holds_lock(thread)) {
        return;
    }
    /* Only a program whose threads are nearly crowded pays for the clock. */
    if (2 * __atomic_load_n(&go_held_threads, __ATOMIC_RELAXED) >= go_untallied_threads) {
        pthread_mutex_lock(&links);
        note_cpu_time(thread);
        pthread_mutex_unlock(&links);
    }
    if (thread->is_tallied) {
        __atomic_add_fetch(&go_held_threads, holds ? 1 : -1, __ATOMIC_RELAXED);
    }
    atomic_store_explicit(&thread->holds_lock, holds, memory_order_relaxed);
}

static void free_pins(void *dropped) {
    struct thread_pins *thread = dropped;
    set_holds_lock(thread, false);
    pthread_mutex_lock(&links);
    thread_count--;
    struct thread_pins **link = &threads;
    while (*link != thread) {
        link = &(*link)->next;
    }
    *link = thread->next;
    pthread_mutex_unlock(&links);

    while (thread->entries != NULL) {
        struct entry *entry = thread->entries;
        thread->entries = entry->next;
        free(entry);
    }
    free(thread);
    own = NULL;
}

static void create_exit_key(void) {
    has_exit_key = pthread_key_create(&exit_key, free_pins) == 0;
}

static bool create_pins(void) {
    pthread_once(&exit_key_once, create_exit_key);
    struct thread_pins *thread = calloc(1, sizeof *thread);
    if (thread == NULL || !has_exit_key || pthread_setspecific(exit_key, thread) != 0) {
        free(thread);
        return false;
    }
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    pthread_mutex_lock(&links);
    thread->is_tallied = thread_count++ >= go_untallied_threads;
    thread->next = threads;
    threads = thread;
    pthread_mutex_unlock(&links);
    own = thread;
    return true;
}

static uint64_t handle_of(struct entry *entry) {
    return atomic_load_explicit(&entry->handle, memory_order_relaxed);
}

static void set_handle(struct entry *entry, uint64_t handle) {
    atomic_store_explicit(&entry->handle, handle, memory_order_relaxed);
}

static struct entry *find(const struct thread_pins *thread, int kind, uint64_t handle) {
    struct entry *entry = thread == NULL ? NULL : thread->entries;
    while (entry != NULL && (entry->kind != kind || handle_of(entry) != handle)) {
        entry = entry->next;
    }
    return entry;
}

static struct entry *unused_entry(int kind) {
    struct entry *entry = find(own, kind, UNUSED);
    if (entry != NULL || (own == NULL && !create_pins())) {
        return entry;
    }
    entry = calloc(1, sizeof *entry);
    if (entry != NULL) {
        entry->kind = kind;
        pthread_mutex_lock(&links);
        entry->next = own->entries;
        own->entries = entry;
        pthread_mutex_unlock(&links);
    }
    return entry;
}

bool go_pin(int kind, uint64_t handle) {
    struct entry *entry = find(own, kind, handle);
    if (entry == NULL) {
        entry = unused_entry(kind);
        if (entry == NULL) {
            return false;
        }
        entry->depth = 0;
        set_handle(entry, handle);
    }
    entry->depth++;
    return true;
}

void go_unpin_once(int kind, uint64_t handle) {
    struct entry *entry = find(own, kind, handle);
    if (entry != NULL && --entry->depth == 0) {
        set_handle(entry, UNUSED);
    }
}

void go_unpin(int kind, uint64_t handle) {
    struct entry *entry = find(own, kind, handle);
    if (entry != NULL) {
        set_handle(entry, UNUSED);
    } else if (handle != GO_NO_HANDLE) {
        go_unpin_everywhere(kind, handle);
    }
}

void go_unpin_everywhere(int kind, uint64_t handle) {
    pthread_mutex_lock(&links);
    for (const struct thread_pins *thread = threads; thread != NULL; thread = thread->next) {
        struct entry *entry = find(thread, kind, handle);
        if (entry != NULL) {
            /* Its thread may be reusing the entry for another handle. */
            uint64_t expected = handle;
            atomic_compare_exchange_strong(&entry->handle, &expected, UNUSED);
        }
    }
    pthread_mutex_unlock(&links);
}

int go_spare_locks(int taken) {
    struct thread_pins *thread = own;
    if (thread == NULL) {
        return taken;
    }
    struct entry *entry = thread->entries;
    while (entry != NULL && handle_of(entry) == UNUSED) {
        entry = entry->next;
    }
    const int locks = taken + holds_lock(thread);
    set_holds_lock(thread, entry != NULL);
    return locks - (entry != NULL);
}

bool go_has_pin(uint64_t handle) {
    struct entry *entry = own == NULL ? NULL : own->entries;
    while (entry != NULL && (handle_of(entry) == UNUSED ||
                             (handle != GO_ANY_HANDLE && handle_of(entry) != handle))) {
        entry = entry->next;
    }
    return entry != NULL;
}

bool go_holders_are_running(void) {
    enum { PERIOD_NS = 10000000 };
    static int64_t looked_ns, process_ns;
    static bool are_running;
    pthread_mutex_lock(&links);
    int64_t now = pg_clock_ns(CLOCK_MONOTONIC);
    if (now - looked_ns >= PERIOD_NS) {
        for (struct thread_pins *thread = threads; thread != NULL; thread = thread->next) {
            note_cpu_time(thread);
        }
        int64_t before_ns = process_ns;
        process_ns = pg_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        are_running = 2 * held_cpu_ns >= process_ns - before_ns;
        held_cpu_ns = 0;
        looked_ns = now;
    }
    bool answer = are_running;
    pthread_mutex_unlock(&links);
    return answer;
}
