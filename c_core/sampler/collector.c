#define _GNU_SOURCE
#include "sampler/collector.h"

#include "base/clocks.h"
#include "base/lock.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Files and code are looked at as their samples are read, so those must not wait for long. */
enum { LONGEST_WAIT_NS = 100000000 };

/* Under the core's lock. */
static size_t holders;
static pthread_t thread;
static int thread_id;
static int waiter = -1, bell = -1;
static bool is_inherited;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pg_source *sources;
static bool should_end, is_dormant;

void pg_collector_lock(void) {
    pthread_mutex_lock(&lock);
}

void pg_collector_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static size_t buffers_in(const pg_source *source) {
    return source->samples->setup->count * source->places;
}

static void catch_up(pg_source *source) {
    for (size_t i = 0; i < buffers_in(source); i++) {
        pg_buffer_catch_up(&source->buffers[i]);
    }
}

static void unlink_source(pg_source *source) {
    pg_source **link = &sources;
    while (*link != source) {
        link = &(*link)->next;
    }
    *link = source->next;
    source->is_added = source->is_leaving = false;
    for (pg_buffer *each = source->buffers; each < source->buffers + buffers_in(source); each++) {
        each->is_muted = each->is_muted && pg_collector_watch(each->descriptor) != 0;
    }
}

/* The loader is asked after the buffers, so that it knows all the code that their samples are in.
 * A source that is leaving is read before that, since its code may have been replaced by now. */
static void read_sources(void) {
    for (pg_source *source = sources; source; source = source->next) {
        catch_up(source);
        if (source->is_leaving) {
            pg_samples_read(source->samples, source->buffers, source->places);
            unlink_source(source);
        }
    }
    for (pg_source *source = sources; source; source = source->next) {
        pg_spaces_ask_loader(&source->samples->spaces);
        pg_samples_read(source->samples, source->buffers, source->places);
    }
    for (pg_source *source = sources; source; source = source->next) {
        pg_spaces_settle(&source->samples->spaces);
    }
}

void pg_collect(void) {
    pg_collector_lock();
    read_sources();
    pg_collector_unlock();
}

void pg_collector_add(pg_source *source) {
    if (source->is_leaving && pg_spaces_know_loader(&source->samples->spaces)) {
        source->is_leaving = false;
        return;
    }
    pg_collector_remove(source);
    source->is_added = true;
    source->next = sources;
    sources = source;
    read_sources();
    if (is_dormant) {
        is_dormant = false;
        eventfd_write(bell, 1);
    }
}

void pg_collector_remove(pg_source *source) {
    if (source->is_added) {
        read_sources();
    }
    if (source->is_added) { /* unless it was leaving */
        unlink_source(source);
    }
}

void pg_collector_remove_soon(pg_source *source) {
    source->is_leaving = pg_spaces_know_loader(&source->samples->spaces);
    if (!source->is_leaving) {
        pg_collector_remove(source);
    }
}

/* From Linux 6.12, a thread that asks for short turns gets them sooner on a busy CPU. */
static void ask_for_short_turns(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t turn_ns, deadline, period;
    } request = {sizeof request, .nice = getpriority(PRIO_PROCESS, 0), .turn_ns = 100000};
    if (sched_getscheduler(0) == SCHED_OTHER) {
        syscall(SYS_sched_setattr, 0L, &request, 0L);
    }
}

/* Gives when to read the buffer at the latest. */
static int64_t follow_cadence(pg_buffer *buffer, int64_t now) {
    int64_t look = pg_cadence_next_look(&buffer->cadence, now);
    if (look != INT64_MAX && !buffer->is_muted) {
        buffer->is_muted = epoll_ctl(waiter, EPOLL_CTL_DEL, buffer->descriptor, NULL) == 0;
    } else if (look == INT64_MAX && buffer->is_muted) {
        /* A sample may have come unheard. If this fails, it is tried again a period later. */
        buffer->is_muted = pg_collector_watch(buffer->descriptor) != 0;
        return now + (buffer->is_muted ? buffer->cadence.period : 0);
    }
    return look;
}

static int64_t follow_cadences(void) {
    int64_t now = pg_clock_ns(CLOCK_MONOTONIC), soonest = now + LONGEST_WAIT_NS;
    for (pg_source *source = sources; source; source = source->next) {
        for (size_t i = 0; i < buffers_in(source); i++) {
            int64_t due = follow_cadence(&source->buffers[i], now);
            soonest = due < soonest ? due : soonest;
        }
    }
    return soonest;
}

/* epoll's own timeouts are whole milliseconds. */
static void wait_for_samples(bool has_deadline, int64_t deadline) {
    struct epoll_event ready[32];
    int64_t left = deadline - pg_clock_ns(CLOCK_MONOTONIC);
    if (!has_deadline || left > LONGEST_WAIT_NS / 2) {
        epoll_wait(waiter, ready, sizeof ready / sizeof *ready,
                   has_deadline ? (int)(left / 1000000) : -1);
    } else if (left > 0 && ppoll(&(struct pollfd){.fd = waiter, .events = POLLIN}, 1,
                                 &(struct timespec){.tv_nsec = left}, NULL) > 0) {
        epoll_wait(waiter, ready, sizeof ready / sizeof *ready, 0);
    }
}

static void *collect_until_told(void *has_begun) {
    pthread_setname_np(pthread_self(), "papigen-sampler");
    ask_for_short_turns();
    prctl(PR_SET_TIMERSLACK, 1L);
    thread_id = (int)pg_thread_tid();
    sem_post(has_begun);
    for (;;) {
        pg_collector_lock();
        read_sources();
        is_dormant = !sources;
        bool is_ending = should_end, has_deadline = !is_dormant;
        int64_t deadline = follow_cadences();
        pg_collector_unlock();
        if (is_ending) {
            return NULL;
        }
        wait_for_samples(has_deadline, deadline);
    }
}

/* By edges, because the descriptor of a thread that has ended stays ready for ever. */
int pg_collector_watch(int descriptor) {
    struct epoll_event wanted = {.events = EPOLLIN | EPOLLET};
    return epoll_ctl(waiter, EPOLL_CTL_ADD, descriptor, &wanted) == 0 ? 0 : errno;
}

int pg_collector_thread(void) {
    return thread_id;
}

/* It inherits a mask that leaves all signals to the program's own threads. */
static int start_thread(void) {
    static sem_t has_begun;
    sigset_t all, usual;
    sigfillset(&all);
    sem_init(&has_begun, 0, 0);
    should_end = false;
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int problem = pthread_create(&thread, NULL, collect_until_told, &has_begun);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    while (!problem && sem_wait(&has_begun) != 0) {
    }
    return problem == EAGAIN ? ENOMEM : problem;
}

static void close_descriptors(void) {
    if (waiter >= 0) {
        close(waiter);
    }
    if (bell >= 0) {
        close(bell);
    }
    waiter = bell = -1;
}

static void before_fork(void) {
    pg_lock();
    pg_collector_lock();
}

static void after_fork(void) {
    pg_collector_unlock();
    pg_leave();
}

static void add_fork_handlers(void) {
    /* The core's own come first, so that they run nearer to the fork. */
    pg_lock();
    pg_leave();
    pthread_atfork(before_fork, after_fork, after_fork);
}

void pg_collector_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_handlers);
}

int pg_collector_hold(void) {
    if (holders > 0) {
        holders++;
        return 0;
    }
    is_inherited = false;
    waiter = epoll_create1(EPOLL_CLOEXEC);
    bell = waiter < 0 ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int problem = bell < 0 ? errno : pg_collector_watch(bell);
    problem = problem ? problem : start_thread();
    if (problem) {
        close_descriptors();
    }
    holders = !problem;
    return problem;
}

void pg_collector_release(void) {
    if (--holders > 0) {
        return;
    }
    if (!is_inherited) {
        pg_collector_lock();
        should_end = true;
        eventfd_write(bell, 1);
        pg_collector_unlock();
        pthread_join(thread, NULL);
    }
    close_descriptors();
}

void pg_collector_after_fork(void) {
    is_inherited = true;
    is_dormant = false;
    sources = NULL;
}
