/* Notices what a process's counters miss, of which the counts themselves give no sign.
 *
 * The kernel takes the counters from a process that runs a program with other privileges, or one
 * that its user may not read. In its log, that looks like an exit straight after the exec, before
 * any code is mapped. Only `papi stat` uses this, so there is one watch at a time. */
#define _GNU_SOURCE
#include "base/clocks.h"
#include "base/descriptors.h"
#include "base/family.h"
#include "base/generated/internal.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/threads.h"
#include "counting/requests.h"
#include "sampler/buffers.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 512 * 1024,
    WAKE_BYTES = 8192,
    LONGEST_RECORD = PATH_MAX + 128,
    NAME_SIZE = 16,
    MOST_NAMES = 8,
    PATIENCE_MS = 50 /* for a child that is ending together with its parent */
};

typedef struct record {
    int process;
    uint32_t type;
    int64_t time;
    char name[NAME_SIZE]; /* of an exec's program */
} record;

typedef struct process_watch {
    size_t cpus;
    pg_buffer *buffers;    /* one for each CPU, since the kernel maps no other inherited event */
    struct pollfd *wakers; /* the buffers' own events, and last an eventfd that ends the reader */
    pg_ids logs;           /* descriptors of the events that log to them */
    pthread_t reader;
    bool has_reader, has_gap;
    record *records; /* those that are not yet judged */
    size_t count, capacity;
    pg_texts dropped; /* the programs that lost their counters */
} process_watch;

static process_watch watch;

static struct perf_event_attr request_for(bool logs) {
    struct perf_event_attr request = pg_dummy_request;
    request.disabled = !logs;
    request.inherit = request.comm = request.comm_exec = request.mmap = request.task = logs;
    request.sample_id_all = request.use_clockid = request.watermark = true;
    request.sample_type = PERF_SAMPLE_TIME;
    request.clockid = CLOCK_MONOTONIC;
    request.wakeup_watermark = WAKE_BYTES;
    return request;
}

static void keep(const uint64_t *words) {
    struct perf_event_header header;
    memcpy(&header, words, sizeof header);
    bool is_exec = header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC);
    if (!is_exec && header.type != PERF_RECORD_MMAP && header.type != PERF_RECORD_EXIT) {
        return;
    }
    if (watch.count == watch.capacity) {
        record *grown = reallocarray(watch.records, 2 * watch.capacity + 64, sizeof *grown);
        if (!grown) {
            watch.has_gap = true;
            return;
        }
        watch.records = grown;
        watch.capacity = 2 * watch.capacity + 64;
    }
    record *added = &watch.records[watch.count++];
    *added = (record){.type = header.type, .time = (int64_t)words[header.size / sizeof *words - 1]};
    memcpy(&added->process, &words[1], sizeof added->process);
    snprintf(added->name, NAME_SIZE, "%.15s", is_exec ? (const char *)&words[2] : "");
}

static int by_process_and_time(const void *left, const void *right) {
    const record *a = left, *b = right;
    return a->process != b->process ? a->process - b->process
                                    : (a->time > b->time) - (a->time < b->time);
}

/* A later record waits, because the one before it may lie unread in another CPU's buffer. */
static void judge_before(int64_t time) {
    if (watch.count > 0) {
        qsort(watch.records, watch.count, sizeof *watch.records, by_process_and_time);
    }
    size_t kept = 0;
    for (size_t i = 0; i < watch.count; i++) {
        const record *each = &watch.records[i], *next = each + 1;
        bool is_exec = each->type == PERF_RECORD_COMM;
        bool has_next = i + 1 < watch.count && next->process == each->process && next->time < time;
        if (each->time >= time || (is_exec && !has_next)) {
            watch.records[kept++] = *each;
        } else if (is_exec && next->type == PERF_RECORD_EXIT && !watch.has_gap &&
                   watch.dropped.count < MOST_NAMES &&
                   pg_texts_find(&watch.dropped, each->name) == watch.dropped.count) {
            watch.has_gap = !pg_texts_add(&watch.dropped, each->name);
        }
    }
    watch.count = kept;
}

static void read_buffers(void) {
    static uint64_t words[PG_LONGEST_RECORD_WORDS];
    int64_t start = pg_clock_ns(CLOCK_MONOTONIC);
    for (size_t cpu = 0; cpu < watch.cpus; cpu++) {
        pg_buffer *buffer = &watch.buffers[cpu];
        uint64_t first = buffer->tail;
        for (pg_buffer_catch_up(buffer); buffer->tail != buffer->head;) {
            pg_buffer_take(buffer, words);
            keep(words);
        }
        /* The kernel tells of a loss only with its next record, and there may be none. */
        pg_buffer_catch_up(buffer);
        watch.has_gap |= buffer->page && buffer->head - first + LONGEST_RECORD > buffer->size;
    }
    judge_before(start);
}

static void *read_until_told(void *unused) {
    while (poll(watch.wakers, watch.cpus + 1, -1) < 0 || !watch.wakers[watch.cpus].revents) {
        read_buffers();
    }
    return unused;
}

static void close_logs_from(size_t first) {
    while (watch.logs.count > first) {
        close(watch.logs.ids[--watch.logs.count]);
    }
}

static void close_logs(void *unused) {
    (void)unused;
    close_logs_from(0);
}

static int open_logs(void *unused, int thread) {
    (void)unused;
    size_t first = watch.logs.count;
    for (size_t cpu = 0; cpu < watch.cpus; cpu++) {
        int log = pg_descriptors_open_for(request_for(true), thread, (int)cpu, -1);
        if (log < 0 || ioctl(log, PERF_EVENT_IOC_SET_OUTPUT, watch.wakers[cpu].fd) != 0 ||
            pg_ids_add(&watch.logs, log) != 0) {
            int why = errno;
            if (log >= 0) {
                close(log);
            }
            close_logs_from(first);
            return why;
        }
    }
    return 0;
}

/* The buffers belong to events of this thread, so that they outlast any thread of the process. An
 * event of a thread opens for an offline CPU too. */
static int open_buffers(void) {
    size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_CONF), size = pg_buffer_size(BUFFER_BYTES, cpus);
    watch.buffers = calloc(cpus, sizeof *watch.buffers);
    watch.wakers = calloc(cpus + 1, sizeof *watch.wakers);
    int why = watch.buffers && watch.wakers ? 0 : ENOMEM;
    while (why == 0 && watch.cpus < cpus) {
        int owner = pg_descriptors_open_for(request_for(false), 0, (int)watch.cpus, -1);
        if (owner < 0) {
            return errno;
        }
        watch.wakers[watch.cpus] = (struct pollfd){.fd = owner, .events = POLLIN};
        why = pg_buffer_map(&watch.buffers[watch.cpus++], owner, size);
    }
    return why;
}

static int start_reader(void) {
    int stopper = eventfd(0, EFD_CLOEXEC);
    if (stopper < 0) {
        return errno;
    }
    watch.wakers[watch.cpus] = (struct pollfd){.fd = stopper, .events = POLLIN};
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int why = pthread_create(&watch.reader, NULL, read_until_told, NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (why != 0) {
        close(stopper);
    }
    watch.has_reader = why == 0;
    return why;
}

static void close_watch(void) {
    close_logs_from(0);
    for (size_t cpu = 0; cpu < watch.cpus; cpu++) {
        pg_buffer_unmap(&watch.buffers[cpu], false);
        close(watch.wakers[cpu].fd);
    }
    free(watch.buffers);
    free(watch.wakers);
    free(watch.logs.ids);
    free(watch.records);
    pg_texts_free(&watch.dropped);
    watch = (process_watch){0};
}

/* An event hangs up once its thread has ended, and all that inherited from it. */
static bool has_survivors(void) {
    for (size_t i = 0; i < watch.logs.count; i += watch.cpus) {
        struct pollfd log = {.fd = watch.logs.ids[i]};
        for (int waited = 0; poll(&log, 1, 1) <= 0; waited++) {
            if (waited == PATIENCE_MS) {
                return true;
            }
        }
    }
    return false;
}

int papigen_begin_watch(int64_t pid, papigen_error *error) {
    const char *call = "begin_watch";
    pg_lock();
    if (watch.has_reader) {
        pg_leave();
        return pg_fail(error, PAPI_EISRUN, call, "End that watch first.", "a process is watched");
    }
    int why = open_buffers();
    why = why ? why : pg_cover_process((int)pid, &(pg_opener){open_logs, close_logs, NULL, NULL});
    why = why ? why : start_reader();
    if (why != 0) {
        close_watch();
    }
    pg_leave();
    return why == 0 ? PAPI_OK
                    : pg_fail(error, PAPI_ESYS, call, "Raise `ulimit -n` and `ulimit -l`.",
                              "the kernel's log of its programs could not be opened (%s)",
                              strerror(why));
}

int papigen_end_watch(const char ***dropped, size_t *dropped_count, bool *has_gap, bool *is_running,
                      papigen_error *error) {
    const char *call = "end_watch";
    pg_lock();
    if (!watch.has_reader) {
        pg_leave();
        return pg_fail(error, PAPI_ENOTRUN, call, "Begin a watch first.", "no process is watched");
    }
    *is_running = has_survivors();
    eventfd_write(watch.wakers[watch.cpus].fd, 1);
    pthread_join(watch.reader, NULL);
    close(watch.wakers[watch.cpus].fd);
    read_buffers();
    *has_gap = watch.has_gap;
    int status = pg_texts_result(&watch.dropped, dropped, dropped_count, call, error);
    close_watch();
    pg_leave();
    return status;
}
