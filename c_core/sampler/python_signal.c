#define _GNU_SOURCE
#include "sampler/python_signal.h"

#include "base/clocks.h"
#include "base/lock.h"
#include "counting/requests.h"
#include "sampler/python_objects.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RING_BYTES = 256 << 10, CODES_AT_ONCE = 32, FAULT_KINDS = 2 };

/* One run of the handler. Frames follow it in the ring, unless they are the previous note's. */
typedef struct note {
    int64_t since, time; /* the samples that it can stand for */
    uint64_t address;    /* where the thread was interrupted */
    uint32_t depth;
    bool is_whole, has_frames;
} note;

/* All that the handler writes. It is in memory from the start, so that it adds no page faults. */
typedef struct room {
    pg_python_layout layout;
    pg_python_thread thread;
    uint64_t thread_state;
    pg_windows windows;
    pg_glimpse codes[CODES_AT_ONCE];
    pg_python_frames found, written, taken;
    _Atomic int64_t handled; /* when the handler began, the last time that it has ended */
    _Atomic size_t head, tail;
    note latest_taken;
    size_t misses; /* in a row */
    unsigned char ring[RING_BYTES];
} room;

/* These are used again and never freed, so that a handler can always go through them. */
struct pg_python_signal {
    atomic_int listener; /* 0 while it is stopped, or else its thread, negative in the handler */
    room *room;          /* NULL while it is unused */
    int fault_counters[FAULT_KINDS];
    size_t fault_counter_count;
    pg_python_signal *next;
};

static pg_python_signal *_Atomic signals;

/* The handler */

static void put(room *in, size_t at, const void *bytes, size_t size) {
    size_t start = at % RING_BYTES, first = size < RING_BYTES - start ? size : RING_BYTES - start;
    memcpy(in->ring + start, bytes, first);
    memcpy(in->ring, (const char *)bytes + first, size - first);
}

static bool find_frames(room *in) {
    pg_python_frames *found = &in->found;
    if (!pg_python_frames_read(found, &in->thread, &in->windows)) {
        return false;
    }
    for (size_t done = 0; done < found->depth; done += CODES_AT_ONCE) {
        size_t count = found->depth - done < CODES_AT_ONCE ? found->depth - done : CODES_AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            in->codes[i].address = found->frames[done + i].code;
        }
        pg_glimpses_take(in->thread.process, in->codes, count);
        for (size_t i = 0; i < count; i++) {
            found->frames[done + i].identity = pg_python_identity(
                (pg_python_object){in->thread.process, &in->layout, &in->codes[i]});
        }
    }
    return true;
}

static void write_note(room *in, note made) {
    const pg_python_frames *found = &in->found;
    size_t size = found->depth * sizeof *found->frames, head = in->head;
    made.depth = (uint32_t)found->depth;
    made.is_whole = found->is_whole;
    made.has_frames =
        found->depth != in->written.depth || memcmp(found->frames, in->written.frames, size) != 0;
    size = made.has_frames ? size : 0;
    if (head + sizeof made + size - in->tail <= RING_BYTES) {
        put(in, head, &made, sizeof made);
        put(in, head + sizeof made, found->frames, size);
        memcpy(in->written.frames, found->frames, size);
        in->written.depth = found->depth;
        in->head = head + sizeof made + size;
    }
}

static void take_note(room *in, uint64_t address) {
    int64_t now = pg_clock_ns(CLOCK_MONOTONIC);
    if (find_frames(in)) {
        write_note(in, (note){.since = in->handled, .time = now, .address = address});
    }
    in->handled = now;
}

static uint64_t interrupted_at(const ucontext_t *context) {
#if defined(__x86_64__)
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0; /* and samples have no registers there */
#endif
}

/* Signals that come together are delivered once, so it serves all of the thread's profilers. */
static void handle(int number, siginfo_t *details, void *context) {
    (void)number, (void)details;
    int usual_errno = errno, thread = (int)pg_thread_tid();
    for (pg_python_signal *each = signals; each; each = each->next) {
        int listener = thread;
        if (each->listener == thread &&
            atomic_compare_exchange_strong(&each->listener, &listener, -thread)) {
            take_note(each->room, interrupted_at(context));
            each->listener = thread;
        }
    }
    errno = usual_errno;
}

/* Setting up */

static bool is_blocked(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGURG);
}

static bool has_our_handler(void) {
    struct sigaction action;
    return sigaction(SIGURG, NULL, &action) == 0 && action.sa_sigaction == handle;
}

bool pg_python_signal_is_lost(const pg_python_signal *signal) {
    return signal && (is_blocked() || !has_our_handler());
}

static bool take_signal(void) {
    struct sigaction usual,
        ours = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    return !is_blocked() && sigaction(SIGURG, NULL, &usual) == 0 &&
           (usual.sa_sigaction == handle ||
            (usual.sa_handler == SIG_DFL && sigaction(SIGURG, &ours, NULL) == 0));
}

static void give_signal_back(void) {
    for (const pg_python_signal *each = signals; each; each = each->next) {
        if (each->room) {
            return;
        }
    }
    if (has_our_handler()) {
        sigaction(SIGURG, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}

static pg_python_signal *unused_signal(void) {
    pg_python_signal *found = signals;
    while (found && found->room) {
        found = found->next;
    }
    if (!found && (found = calloc(1, sizeof *found))) {
        found->next = signals;
        signals = found;
    }
    return found;
}

pg_python_signal *pg_python_signal_new(uint64_t runtime, const pg_python_layout *layout) {
    pg_python_signal *signal = take_signal() ? unused_signal() : NULL;
    room *in = !signal ? MAP_FAILED
                       : mmap(NULL, sizeof *in, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (in == MAP_FAILED) {
        give_signal_back();
        return NULL;
    }
    madvise(in, sizeof *in, MADV_DONTFORK); /* or each page would fault again after a fork */
    in->layout = *layout;
    in->thread =
        (pg_python_thread){getpid(), (int)pg_thread_tid(), runtime, &in->layout, &in->thread_state};
    take_note(in, 0); /* brings the handler's code into memory */
    signal->room = in;
    return signal;
}

static bool send_signals(const pg_python_signal *signal, int descriptor) {
    struct f_owner_ex owner = {F_OWNER_TID, signal->room->thread.id};
    return fcntl(descriptor, F_SETOWN_EX, &owner) == 0 &&
           fcntl(descriptor, F_SETSIG, SIGURG) == 0 && fcntl(descriptor, F_SETFL, O_ASYNC) == 0;
}

/* A page fault is counted as it begins. With a signal pending, the kernel leaves a fault that must
 * be tried twice for the thread to take again, and with a short period that might never end. Minor
 * and major faults are counted when they are done, so their counters send the signal instead. */
bool pg_python_signal_add(pg_python_signal *signal, int descriptor,
                          const struct perf_event_attr *request) {
    enum { SHORTEST_SAFE_PERIOD = 10 };
    static const uint64_t kinds[FAULT_KINDS] = {PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                                PERF_COUNT_SW_PAGE_FAULTS_MAJ};
    if (request->type != PERF_TYPE_SOFTWARE || request->config != PERF_COUNT_SW_PAGE_FAULTS ||
        request->sample_period >= SHORTEST_SAFE_PERIOD) {
        return send_signals(signal, descriptor);
    }
    while (signal->fault_counter_count < FAULT_KINDS) {
        struct perf_event_attr finished = {.type = PERF_TYPE_SOFTWARE,
                                           .size = request->size,
                                           .config = kinds[signal->fault_counter_count],
                                           .sample_period = 1,
                                           .disabled = true,
                                           .exclude_kernel = true,
                                           .exclude_hv = true};
        int counter = pg_open_request(finished, 0, -1, -1);
        if (counter < 0) {
            return false;
        }
        signal->fault_counters[signal->fault_counter_count++] = counter;
        if (!send_signals(signal, counter)) {
            return false;
        }
    }
    return true;
}

static void switch_fault_counters(const pg_python_signal *signal, unsigned long request) {
    for (size_t i = 0; i < signal->fault_counter_count; i++) {
        ioctl(signal->fault_counters[i], request, 0);
    }
}

void pg_python_signal_start(pg_python_signal *signal) {
    if (signal) {
        signal->listener = signal->room->thread.id;
        switch_fault_counters(signal, PERF_EVENT_IOC_ENABLE);
    }
}

void pg_python_signal_stop(pg_python_signal *signal) {
    if (signal) {
        switch_fault_counters(signal, PERF_EVENT_IOC_DISABLE);
        int thread = signal->room->thread.id, listener = thread;
        while (!atomic_compare_exchange_strong(&signal->listener, &listener, 0) && listener) {
            listener = thread;
            sched_yield();
        }
    }
}

void pg_python_signal_free(pg_python_signal *signal, bool is_inherited) {
    if (!signal) {
        return;
    }
    while (signal->fault_counter_count > 0) {
        close(signal->fault_counters[--signal->fault_counter_count]);
    }
    if (!is_inherited) {
        munmap(signal->room, sizeof *signal->room);
    }
    signal->listener = 0;
    signal->room = NULL;
    give_signal_back();
}

/* The collector's side */

bool pg_python_signal_is_due(const pg_python_signal *signal, int64_t sample_time) {
    return signal->listener != 0 && signal->room->handled < sample_time;
}

static void take(room *in, void *bytes, size_t size) {
    size_t start = in->tail % RING_BYTES;
    size_t first = size < RING_BYTES - start ? size : RING_BYTES - start;
    memcpy(bytes, in->ring + start, first);
    memcpy((char *)bytes + first, in->ring, size - first);
    in->tail += size;
}

void pg_python_signal_warn(pg_profile *profile) {
    pg_profile_warn(profile,
                    "Some samples lack their Python functions, because those were not read in "
                    "time. Neither handle nor block SIGURG while sampling. If nothing does, choose "
                    "a longer period.");
}

/* A signal that was blocked or late finds the thread at another address than the sample did. */
const pg_python_frames *pg_python_signal_frames(pg_python_signal *signal, const pg_sample *sample,
                                                pg_profile *profile) {
    enum { TOO_MANY_FOR_CHANCE = 8 };
    room *in = signal->room;
    note *latest = &in->latest_taken;
    while (latest->time < sample->time && in->tail != in->head) {
        take(in, latest, sizeof *latest);
        take(in, in->taken.frames,
             latest->has_frames ? latest->depth * sizeof *in->taken.frames : 0);
        in->taken.depth = latest->depth;
        in->taken.is_whole = latest->is_whole;
    }
    bool is_its_own = latest->since < sample->time && sample->time <= latest->time &&
                      latest->address == sample->registers[PG_PC];
    in->misses = is_its_own ? 0 : in->misses + 1;
    if (in->misses == TOO_MANY_FOR_CHANCE) {
        pg_python_signal_warn(profile);
    }
    return is_its_own ? &in->taken : NULL;
}
