/* libpapi writes nothing while any region is open, and only its own thread can end one. So at exit
 * each such thread is interrupted, by a signal that does no harm if it comes late. */
#define _GNU_SOURCE
#include "sets/open_regions.h"

#include "libpapi/own_regions.h"
#include "papigen.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { END_SIGNAL = SIGURG, PATIENCE_MS = 2000 };

/* A thread's open regions. It is listed while it has any. */
typedef struct nest {
    pthread_t thread;
    char *names[PG_MOST_OPEN_REGIONS];
    atomic_size_t depth;
    struct nest *next;
} nest;

static _Thread_local nest own;
static nest *nests;
/* The one thread that may use libpapi just now, on behalf of the holder of the lock. */
static _Atomic(nest *) signalled;
static _Atomic(pthread_t) signalled_thread;

size_t pg_open_region_count(void) {
    return own.depth;
}

const char *pg_innermost_open_region(void) {
    return own.names[own.depth - 1];
}

/* A thread that blocks all signals, as workers often do, must still be within reach. */
static void list_own_nest(void) {
    static _Thread_local bool is_reachable;
    if (!is_reachable) {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, END_SIGNAL);
        is_reachable = pthread_sigmask(SIG_UNBLOCK, &signals, NULL) == 0;
    }
    own.thread = pthread_self();
    own.next = nests;
    nests = &own;
}

static void unlist(const nest *gone) {
    nest **link = &nests;
    while (*link && *link != gone) {
        link = &(*link)->next;
    }
    *link = *link ? gone->next : NULL;
}

int pg_open_region_begin(const char *name) {
    char *copy = strdup(name);
    int status = copy ? pg_own_region_begin(name) : PAPI_ENOMEM;
    if (status != PAPI_OK) {
        free(copy);
        return status;
    }
    own.names[own.depth] = copy;
    if (own.depth++ == 0) {
        list_own_nest();
    }
    return PAPI_OK;
}

int pg_open_region_end(void) {
    char *name = own.names[--own.depth];
    int status = pg_own_region_end(name);
    free(name);
    if (own.depth == 0) {
        unlist(&own);
    }
    return status;
}

void pg_open_regions_end_own(void) {
    while (own.depth > 0) {
        pg_open_region_end();
    }
}

size_t pg_open_regions_everywhere(void) {
    size_t count = 0;
    for (const nest *each = nests; each; each = each->next) {
        count += each->depth;
    }
    return count;
}

/* Ending a region allocates nothing, and libpapi's locks are free while the core's is held. */
static void end_if_signalled(int signal) {
    (void)signal;
    int saved = errno;
    nest *mine =
        pthread_equal(signalled_thread, pthread_self()) ? atomic_exchange(&signalled, NULL) : NULL;
    for (; mine && mine->depth > 0; mine->depth--) {
        pg_own_region_end(mine->names[mine->depth - 1]); /* NOLINT(*-signal-handler,cert-*) */
    }
    errno = saved;
}

static bool end_by_signal(nest *other) {
    size_t depth = other->depth;
    signalled_thread = other->thread;
    signalled = other;
    bool is_sent = pthread_kill(other->thread, END_SIGNAL) == 0;
    for (int waited = 0; is_sent && other->depth > 0 && waited < PATIENCE_MS; waited++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    signalled = NULL;
    if (other->depth > 0) {
        return false;
    }
    while (depth > 0) {
        free(other->names[--depth]);
    }
    return true;
}

bool pg_open_regions_end_all(void) {
    pg_open_regions_end_own();
    if (!nests) {
        return true;
    }
    struct sigaction ending = {.sa_handler = end_if_signalled, .sa_flags = SA_RESTART | SA_ONSTACK};
    struct sigaction before;
    sigaction(END_SIGNAL, &ending, &before);
    while (nests && end_by_signal(nests)) {
        nests = nests->next;
    }
    sigaction(END_SIGNAL, &before, NULL);
    return nests == NULL;
}

void pg_open_regions_forget(void) {
    while (own.depth > 0) {
        free(own.names[--own.depth]);
    }
    nests = NULL;
}
