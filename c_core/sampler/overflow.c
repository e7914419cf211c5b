/* libpapi's handler runs on whatever stack the thread is on, which overruns a goroutine's. It also
 * changes errno, may call malloc, uses its set with no lock, and is never taken down. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sampler/overflow.h"

#include "libpapi/patches.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

typedef void (*handler_function)(int, siginfo_t *, void *);

enum { CLOSED, STARTING, OPEN, IN_HANDLER };

/* The kernel stops an event once this many of its signals are waiting, which is what its buffer
 * holds. With libpapi's limit of one, a short delay loses events unnoticed. With none, as before
 * libpapi's first sample, a long delay fills the signal queue and ends the process. */
enum { MOST_WAITING = 500 };

struct pg_signal_gate {
    atomic_int state;
    int descriptors[PG_MAX_SAMPLED_EVENTS]; /* the latest first */
    char *libpapi_locals;
    const pg_pacer *pacer; /* NULL if each sample sends a signal */
    atomic_bool was_late;
    bool pauses;
    bool was_blocked;
};

/* After a dlopen, finding a thread-local variable may call malloc, and a signal may have
 * interrupted malloc. So the handler reaches its gate through the key, and never by this name. */
static _Thread_local pg_signal_gate own_gate;
static pthread_key_t gate_key;
static bool has_key;

static int overflow_signal;
static size_t holders;
static struct sigaction previous;
static _Atomic handler_function libpapi_handler;
static pg_function real_ioctl, real_find_local;
static size_t libpapi_module;

/* What the ELF ABI passes to __tls_get_addr. */
typedef struct local_variable {
    unsigned long module, offset;
} local_variable;

static char *find_local(const local_variable *variable) {
    return ((char *(*)(const local_variable *))real_find_local)(variable);
}

/* For the same reason, libpapi's handler gets its variables from an address found earlier. */
static char *steer_find_local(const local_variable *variable) {
    const pg_signal_gate *gate = pthread_getspecific(gate_key);
    if (gate && gate->libpapi_locals && variable->module == libpapi_module) {
        return gate->libpapi_locals + variable->offset;
    }
    return find_local(variable);
}

static int call_ioctl(int descriptor, unsigned long request, unsigned long argument) {
    return ((int (*)(int, unsigned long, ...))real_ioctl)(descriptor, request, argument);
}

/* Learns the set's descriptors as PAPI_start resets each, and drops the handler's pause. With a
 * pacer it drops the refresh too, which would let the sampled clock take only one more sample. */
static int steer_ioctl(int descriptor, unsigned long request, ...) {
    va_list list;
    va_start(list, request);
    unsigned long argument = va_arg(list, unsigned long);
    va_end(list);
    pg_signal_gate *gate = pthread_getspecific(gate_key);
    int state = gate ? atomic_load(&gate->state) : CLOSED;
    if (state == STARTING && request == PERF_EVENT_IOC_RESET) {
        memmove(gate->descriptors + 1, gate->descriptors, sizeof gate->descriptors - sizeof(int));
        gate->descriptors[0] = descriptor;
    } else if (state == IN_HANDLER && ((request == PERF_EVENT_IOC_DISABLE && !gate->pauses) ||
                                       (request == PERF_EVENT_IOC_REFRESH && gate->pacer))) {
        return 0;
    }
    return call_ioctl(descriptor, request, argument);
}

/* Someone else in the process uses the same signal. */
static void pass_on(int signal, siginfo_t *info, void *context) {
    if (previous.sa_handler == SIG_DFL) {
        sigaction(signal, &previous, NULL);
        raise(signal);
    } else if (previous.sa_handler == SIG_IGN) {
        return;
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(signal, info, context);
    } else {
        previous.sa_handler(signal);
    }
}

static bool is_overflowing(const pg_signal_gate *gate) {
    return gate->pacer && pg_ring_is_full(gate->pacer->ring);
}

/* libpapi's handler empties the buffer of the descriptor that the signal names. */
static void take_samples(pg_signal_gate *gate, int signal, const siginfo_t *info, void *context) {
    bool has_reached_limit = info->si_code == POLL_HUP;
    if (has_reached_limit || is_overflowing(gate)) {
        atomic_store(&gate->was_late, true);
    }
    siginfo_t for_libpapi = *info;
    bool is_from_pacer = gate->pacer && pg_pacer_has(gate->pacer, info->si_fd);
    if (is_from_pacer) {
        for_libpapi.si_fd = gate->pacer->sampled_descriptor;
    }
    handler_function handler = atomic_load(&libpapi_handler);
    handler(signal, &for_libpapi, context);
    if (has_reached_limit || is_from_pacer) {
        call_ioctl(info->si_fd, PERF_EVENT_IOC_REFRESH, has_reached_limit ? MOST_WAITING : 1);
    }
}

/* A sample that meets a closed gate stays in the kernel's buffer, where PAPI_stop finds it. So does
 * one on a thread that is ending, and has lost its key's value. */
static void on_signal(int signal, siginfo_t *info, void *context) {
    int saved_errno = errno;
    pg_signal_gate *gate = pthread_getspecific(gate_key);
    bool is_from_descriptor = info->si_code >= POLL_IN && info->si_code <= POLL_HUP;
    int state = OPEN;
    if (!is_from_descriptor || (!gate && previous.sa_handler != SIG_DFL)) {
        pass_on(signal, info, context);
    } else if (gate && atomic_compare_exchange_strong(&gate->state, &state, IN_HANDLER)) {
        take_samples(gate, signal, info, context);
        atomic_store(&gate->state, OPEN);
    }
    errno = saved_errno;
}

void pg_signal_hold(int signal) {
    if (holders++ == 0) {
        overflow_signal = signal;
        sigaction(signal, NULL, &previous);
    }
}

/* libpapi miscounts its sampled sets and may never install its handler again, so it is kept. */
static int adopt_handler(const char *call, papigen_error *error) {
    struct sigaction current;
    sigaction(overflow_signal, NULL, &current);
    if (!pg_is_in_libpapi((pg_function)current.sa_sigaction)) {
        return pg_fail(error, PAPI_ECNFLCT, call, "Profile without the other tool.",
                       "another tool has replaced libpapi's handler for signal %d",
                       overflow_signal);
    }
    if (!pg_patch_apply(PG_PATCH_IOCTL, (pg_function)steer_ioctl, &real_ioctl)) {
        return pg_patch_require(PG_PATCH_IOCTL, NULL, call, error);
    }
    /* A libpapi with no such import uses TLS descriptors, which allocate only on first use. */
    if (dlinfo(pg_library(), RTLD_DI_TLS_MODID, &libpapi_module) == 0 && libpapi_module) {
        pg_patch_apply(PG_PATCH_THREAD_LOCALS, (pg_function)steer_find_local, &real_find_local);
    }
    atomic_store(&libpapi_handler, current.sa_sigaction);
    return PAPI_OK;
}

/* libpapi installs its handler only when it has no other sampled set, so no signal can arrive
 * before ours replaces it. */
int pg_signal_install(const char *call, papigen_error *error) {
    has_key = has_key || pthread_key_create(&gate_key, NULL) == 0;
    if (!has_key || pthread_setspecific(gate_key, &own_gate) != 0) {
        return pg_fail_memory(error, call);
    }
    int status = atomic_load(&libpapi_handler) ? PAPI_OK : adopt_handler(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&ours.sa_mask); /* or Go could try to preempt the handler */
    if (sigaction(overflow_signal, &ours, NULL) != 0) {
        return pg_fail_status(error, PAPI_ESYS, call);
    }
    if (real_find_local) {
        own_gate.libpapi_locals = find_local(&(local_variable){.module = libpapi_module});
    }
    memset(own_gate.descriptors, -1, sizeof own_gate.descriptors);
    atomic_store(&own_gate.state, STARTING);
    return PAPI_OK;
}

/* Gives whether the signal was blocked. */
static bool change_mask(int how) {
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, overflow_signal);
    pthread_sigmask(how, &only, &before);
    return sigismember(&before, overflow_signal) == 1;
}

pg_signal_gate *pg_signal_open(const pg_sampling_setup *setup, pg_pacer *pacer) {
    bool is_paced =
        setup->is_paced && pg_pacer_open(pacer, own_gate.descriptors[0], overflow_signal);
    const int *senders = is_paced ? pacer->clocks : own_gate.descriptors;
    for (size_t i = 0; i < (is_paced ? pacer->count : setup->count); i++) {
        call_ioctl(senders[i], PERF_EVENT_IOC_REFRESH, MOST_WAITING);
    }
    own_gate.pacer = is_paced ? pacer : NULL;
    own_gate.pauses = setup->pauses;
    atomic_store(&own_gate.was_late, false);
    atomic_store(&own_gate.state, OPEN);
    own_gate.was_blocked = change_mask(SIG_UNBLOCK);
    return &own_gate;
}

void pg_signal_close(pg_signal_gate *gate) {
    for (int state = OPEN; !atomic_compare_exchange_strong(&gate->state, &state, CLOSED);
         state = OPEN) {
        sched_yield();
    }
}

bool pg_signal_was_held_up(void) {
    sigset_t waiting;
    return atomic_load(&own_gate.was_late) || is_overflowing(&own_gate) ||
           (sigpending(&waiting) == 0 && sigismember(&waiting, overflow_signal) == 1);
}

static void restore(void) {
    struct sigaction current, ignore = {.sa_handler = SIG_IGN};
    sigaction(overflow_signal, NULL, &current);
    if (current.sa_sigaction == on_signal || pg_is_in_libpapi((pg_function)current.sa_sigaction)) {
        /* Ignoring it discards what is pending on any thread, which would otherwise be fatal. */
        sigaction(overflow_signal, &ignore, NULL);
        sigaction(overflow_signal, &previous, NULL);
    }
}

void pg_signal_release(void) {
    int state = STARTING;
    atomic_compare_exchange_strong(&own_gate.state, &state, CLOSED);
    if (atomic_load(&own_gate.state) == CLOSED && own_gate.was_blocked) {
        own_gate.was_blocked = false;
        change_mask(SIG_BLOCK);
    }
    if (--holders == 0) {
        restore();
    }
}

void pg_signal_after_fork(void) {
    if (holders > 0) {
        atomic_store(&own_gate.state, CLOSED);
        holders = 1;
        pg_signal_release();
    }
}
