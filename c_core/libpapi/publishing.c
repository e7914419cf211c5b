/* The counts and levels that a program publishes. They are never freed, so an update needs no
 * lock, and libsde reads them through a C function. */
#define _GNU_SOURCE
#include "libpapi/publishing.h"

#include "base/handles.h"
#include "base/lock.h"
#include "base/text.h"
#include "libpapi/loader.h"
#include "libpapi/sde.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STRIPE_BITS = 5, STRIPES = 1 << STRIPE_BITS };

/* The first thread to add to a stripe owns it, and needs no atomic addition, which would cost more
 * than all the rest. A later thread may inherit the owner's ID, but only once the owner is gone. */
typedef struct stripe {
    _Alignas(64) _Atomic uintptr_t owner;
    _Atomic uint64_t owned, shared; /* what it has added, and what other threads have */
} stripe;

typedef struct published {
    char event[PAPI_MAX_STR_LEN];
    papigen_counter handle;
    bool is_level;
    bool is_waiting; /* for libpapi, which could not be loaded when it was published */
    const volatile long long *zero; /* what libsde subtracts from a count, or NULL */
    /* A count is their sum, so that threads seldom share a cache line. A level is the first one's
     * shared part. */
    stripe stripes[STRIPES];
} published;

static pg_handles handles;
static void *by_event; /* a search tree */

static int compare_events(const void *first, const void *second) {
    return strcasecmp(first, second); /* Each starts with its event's name. */
}

static long long read_value(void *data) {
    const published *counter = data;
    /* libsde takes this reading as every tool's new zero. Our own starts must not move that. */
    if (pg_sde_is_zeroing && counter->zero) {
        return *counter->zero;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < STRIPES; i++) {
        sum += atomic_load_explicit(&counter->stripes[i].owned, memory_order_relaxed) +
               atomic_load_explicit(&counter->stripes[i].shared, memory_order_relaxed);
    }
    return (long long)sum;
}

static bool register_counter(published *counter) {
    return pg_sde_register(counter->event + strlen(PG_SDE_PREFIX), counter->is_level, read_value,
                           counter, &counter->zero);
}

void pg_publish_waiting(void) {
    for (uint64_t handle = 0; (handle = pg_handle_next(&handles, handle));) {
        published *counter = pg_handle_peek(&handles, handle);
        if (counter->is_waiting) {
            counter->is_waiting = false;
            register_counter(counter);
        }
    }
}

static int create(const char *event, bool is_level, published **made, const char *call,
                  papigen_error *error) {
    published *counter = aligned_alloc(_Alignof(published), sizeof *counter);
    if (!counter) {
        return pg_fail_memory(error, call);
    }
    memset(counter, 0, sizeof *counter);
    snprintf(counter->event, sizeof counter->event, "%s", event);
    counter->is_level = is_level;
    counter->handle = pg_handle_new(&handles, counter);
    counter->is_waiting = pg_load(call, NULL) != PAPI_OK;
    int status = PAPI_OK;
    if (!counter->handle || !tsearch(counter, &by_event, compare_events)) {
        status = pg_fail_memory(error, call);
    } else if (!counter->is_waiting && !register_counter(counter)) {
        status = pg_fail(error, PAPI_ECNFLCT, call, "Choose another name.",
                         "other code in this process has already published %s", event);
    }
    if (status != PAPI_OK) {
        tdelete(counter, &by_event, compare_events);
        pg_handle_remove(&handles, counter->handle);
        free(counter);
        return status;
    }
    *made = counter;
    return PAPI_OK;
}

/* Other characters have a meaning in events' names, in lists or in formulas. */
static bool is_plain(const char *name) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";
    return name[0] && !name[strspn(name, plain)];
}

static int publish(const char *library, const char *name, bool is_level, papigen_counter *counter,
                   const char *call, papigen_error *error) {
    PG_REQUIRE(library);
    PG_REQUIRE(name);
    PG_REQUIRE(counter);
    if (!is_plain(library) || !is_plain(name)) {
        return pg_fail(error, PAPI_EINVAL, call, "Use ASCII letters, digits, _, . and -.",
                       "\"%s\" is not a name", pg_show(is_plain(library) ? name : library).text);
    }
    char event[PAPI_MAX_STR_LEN];
    if (snprintf(event, sizeof event, PG_SDE_PREFIX "%s::%s", library, name) >= (int)sizeof event) {
        return pg_fail(error, PAPI_EINVAL, call, "Shorten the names.",
                       "%s... is too long: PAPI's tools take %zu bytes", event, sizeof event - 1);
    }
    pg_lock();
    published *const *known = tfind(event, &by_event, compare_events);
    published *found = known ? *known : NULL;
    int status = known ? PAPI_OK : create(event, is_level, &found, call, error);
    pg_leave();
    if (!found) {
        return status;
    }
    if (found->is_level != is_level || strcmp(found->event, event) != 0) {
        return pg_fail(error, PAPI_ECNFLCT, call, "Choose a name that differs in more than case.",
                       "%s is already published, as a %s", found->event,
                       found->is_level ? "level" : "count");
    }
    *counter = found->handle;
    return PAPI_OK;
}

int papigen_publish(const char *library, const char *name, papigen_counter *counter,
                    papigen_error *error) {
    return publish(library, name, false, counter, "publish", error);
}

int papigen_publish_level(const char *library, const char *name, papigen_counter *counter,
                          papigen_error *error) {
    return publish(library, name, true, counter, "publish_level", error);
}

static __attribute__((cold, noinline)) int refuse(const published *counter, const char *reason,
                                                  const char *call, papigen_error *error) {
    return counter ? pg_fail(error, PAPI_EINVAL, call, "Publish it as a level.",
                             "%s is a count, so it cannot %s", counter->event, reason)
                   : pg_fail(error, PAPI_EINVAL, call, "Pass a counter that publish gave.",
                             "that is not a published counter");
}

static inline void add_to_count(published *counter, uint64_t amount) {
    uintptr_t self = (uintptr_t)pg_thread_pointer();
    stripe *mine = &counter->stripes[self * UINT64_C(0x9e3779b97f4a7c15) >> (64 - STRIPE_BITS)];
    uintptr_t owner = atomic_load_explicit(&mine->owner, memory_order_relaxed);
    if (owner == self || (!owner && atomic_compare_exchange_strong(&mine->owner, &owner, self))) {
        uint64_t sum = atomic_load_explicit(&mine->owned, memory_order_relaxed) + amount;
        atomic_store_explicit(&mine->owned, sum, memory_order_relaxed);
    } else {
        atomic_fetch_add_explicit(&mine->shared, amount, memory_order_relaxed);
    }
}

int papigen_counter_add(papigen_counter counter, int64_t amount, papigen_error *error) {
    published *found = pg_handle_peek(&handles, counter);
    if (!found || (amount < 0 && !found->is_level)) {
        return refuse(found, "fall", "add", error);
    }
    if (found->is_level) {
        atomic_fetch_add_explicit(&found->stripes[0].shared, (uint64_t)amount,
                                  memory_order_relaxed);
    } else {
        add_to_count(found, (uint64_t)amount);
    }
    return PAPI_OK;
}

int papigen_counter_set(papigen_counter counter, int64_t value, papigen_error *error) {
    published *found = pg_handle_peek(&handles, counter);
    if (!found || !found->is_level) {
        return refuse(found, "be set", "set", error);
    }
    atomic_store_explicit(&found->stripes[0].shared, (uint64_t)value, memory_order_relaxed);
    return PAPI_OK;
}

int papigen_counter_close(papigen_counter counter, papigen_error *error) {
    (void)counter;
    (void)error;
    return PAPI_OK;
}
