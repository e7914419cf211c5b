/* Opens counters on every thread of a process. A thread that starts meanwhile may or may not have
 * inherited them, and the kernel does not tell. So opening is repeated until a round ends with no
 * such thread alive. Each round opens only the threads that are new or have run since the last. */
#define _GNU_SOURCE
#include "base/threads.h"

#include "base/clocks.h"
#include "base/descriptors.h"
#include "base/family.h"
#include "base/files.h"
#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATH_SIZE = 64, MOST_SECONDS = 5 };

/* A new thread inherits counters early in clone, but appears in /proc only at its end. So a busy
 * thread is watched until it has run long enough to finish a clone that began before opening. */
typedef struct watch {
    int thread, clock;
    const volatile struct perf_event_mmap_page *page; /* it gets a record for a fork, or is NULL */
} watch;

typedef struct covering {
    int process;
    const pg_opener *opener;
    int64_t deadline;
    pg_ids processes, threads; /* as this round found them */
    pg_ids open;               /* the threads for which something is open */
    pg_ids unsure;             /* those of them that may be creating a thread */
    watch *watches;
    size_t watch_count;
} covering;

static size_t watch_size(void) {
    return 2 * (size_t)getpagesize();
}

static bool has_time(const covering *work) {
    return pg_clock_ns(CLOCK_MONOTONIC) < work->deadline;
}

static int watch_busy_threads(covering *work) {
    struct perf_event_attr request = {.type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .exclude_kernel = true,
                                      .task = true};
    int own = (int)pg_thread_tid();
    size_t busy = 0;
    pg_ids_sort(&work->unsure);
    if (!(work->watches = calloc(work->unsure.count + 1, sizeof *work->watches))) {
        return ENOMEM;
    }
    for (size_t i = 0; i < work->unsure.count; i++) {
        int thread = work->unsure.ids[i];
        if (thread == own || !pg_thread_is_busy(thread)) {
            continue;
        }
        int clock = pg_descriptors_open_for(request, thread, -1, -1);
        if (clock < 0 && errno != ESRCH) {
            return errno;
        }
        if (clock >= 0) {
            void *page = mmap(NULL, watch_size(), PROT_READ, MAP_SHARED, clock, 0);
            work->watches[work->watch_count++] =
                (watch){thread, clock, page == MAP_FAILED ? NULL : page};
            work->unsure.ids[busy++] = thread;
        }
    }
    work->unsure.count = busy;
    return 0;
}

static void end_watches(covering *work) {
    for (; work->watch_count > 0; work->watch_count--) {
        const watch *each = &work->watches[work->watch_count - 1];
        if (each->page) {
            munmap((void *)each->page, watch_size());
        }
        close(each->clock);
    }
    free(work->watches);
    work->watches = NULL;
}

/* Gives 0 once any clone that the thread had begun is over, or EAGAIN if time runs out first. */
static int let_run(const covering *work, const watch *each) {
    enum { CLONE_NS = 500000 };
    char text[PATH_SIZE];
    for (uint64_t ran = 0; read(each->clock, &ran, sizeof ran) > 0 && ran < CLONE_NS; usleep(50)) {
        if ((each->page && each->page->data_head) || !pg_thread_is_busy(each->thread)) {
            return 0;
        }
        if (!has_time(work)) {
            return EAGAIN;
        }
    }
    /* This waits while a fork copies the memory map, which alone takes longer. */
    snprintf(text, sizeof text, "/proc/%d/cmdline", each->thread);
    pg_read_line(AT_FDCWD, text, text, sizeof text);
    return 0;
}

/* A listing can miss a thread, and a count cannot. If as many of the round's threads are listed as
 * were counted just before, there was no other at that moment. */
static int look_for_newcomers(const covering *work) {
    size_t counted = 0, known = 0;
    pg_ids now = {0};
    for (size_t i = 0; i < work->processes.count; i++) {
        counted += pg_count_threads(work->processes.ids[i]);
    }
    int why = 0;
    for (size_t i = 0; i < work->processes.count && why == 0; i++) {
        why = pg_list_threads(&now, work->processes.ids[i]);
    }
    pg_ids_sort(&now);
    for (size_t i = 0; i < now.count; i++) {
        known += pg_ids_have(&work->threads, now.ids[i]);
    }
    why = why != 0 ? why : known < counted ? EAGAIN : pg_list_family(&now, work->process);
    for (size_t i = 0; i < now.count && why == 0; i++) {
        why = pg_ids_have(&work->processes, now.ids[i]) ? 0 : EAGAIN;
    }
    free(now.ids);
    return why;
}

/* On a crowded CPU, newcomers can end only while this thread pauses. */
static int wait_for_newcomers(const covering *work, bool may_pause) {
    enum { HASTY_LOOKS = 4, MOST_LOOKS = 64 };
    int why = EAGAIN;
    for (unsigned look = 0; look < (may_pause ? MOST_LOOKS : HASTY_LOOKS) && why == EAGAIN;
         look++) {
        if (look >= HASTY_LOOKS) {
            usleep(look * 7 % 100);
        }
        why = look_for_newcomers(work);
    }
    return why;
}

/* Any record means a fork, except a first one that marks the thread's own exit. */
static bool may_have_made_thread(const watch *each) {
    if (!each->page || !each->page->data_head) {
        return !each->page;
    }
    __sync_synchronize();
    const volatile struct perf_event_header *first =
        (const volatile void *)((const volatile char *)each->page + getpagesize());
    return each->page->data_head > (uint64_t)getpagesize() || first->type != PERF_RECORD_EXIT;
}

static int verify(covering *work) {
    int why = watch_busy_threads(work);
    why = why ? why : wait_for_newcomers(work, false);
    bool may_have_forked = false;
    for (size_t i = 0; i < work->watch_count && why == 0; i++) {
        const watch *each = &work->watches[i];
        why = let_run(work, each);
        may_have_forked |= may_have_made_thread(each);
    }
    end_watches(work);
    return why == 0 && may_have_forked ? wait_for_newcomers(work, true) : why;
}

static int try_round(covering *work) {
    const pg_opener *opener = work->opener;
    int why = pg_list_family(&work->processes, work->process);
    work->threads.count = 0;
    for (size_t i = 0; i < work->processes.count && why == 0; i++) {
        why = pg_list_threads(&work->threads, work->processes.ids[i]);
    }
    pg_ids_sort(&work->threads);
    /* Checked after listing, so no listed thread has inherited from one that is kept as idle. */
    if (opener->keep_idle) {
        work->open.count = opener->keep_idle(opener->context, work->open.ids);
    } else {
        opener->close_all(opener->context);
        work->open.count = 0;
    }
    pg_ids_sort(&work->open);
    size_t kept = work->open.count;
    for (size_t i = 0; i < work->threads.count && why == 0; i++) {
        int thread = work->threads.ids[i];
        if (pg_ids_have(&(pg_ids){work->open.ids, kept, kept}, thread)) {
            continue;
        }
        if ((why = opener->open(opener->context, thread)) == 0) {
            why = pg_ids_add(&work->open, thread) ? ENOMEM : pg_ids_add(&work->unsure, thread);
        }
        why = why == ESRCH ? 0 : why;
    }
    why = why ? why : verify(work);
    return why == 0 && work->open.count == 0 ? ESRCH : why;
}

int pg_cover_process(int process, const pg_opener *opener) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/self/task/%d/children", (int)pg_thread_tid());
    if (access(path, R_OK) != 0) {
        return ENOTDIR;
    }
    covering work = {.process = process,
                     .opener = opener,
                     .deadline = pg_clock_ns(CLOCK_MONOTONIC) + MOST_SECONDS * INT64_C(1000000000)};
    int why = try_round(&work);
    while (why == EAGAIN && has_time(&work)) {
        sched_yield();
        why = try_round(&work);
    }
    free(work.processes.ids);
    free(work.threads.ids);
    free(work.open.ids);
    free(work.unsure.ids);
    return why;
}

int pg_fail_cover(int process, int why, const char *call, papigen_error *error) {
    switch (why) {
    case ESRCH:
        return pg_fail(error, PAPI_ESYS, call, "Give the ID of a process that is running.",
                       "there is no process %d, or it has ended", process);
    case EMFILE:
    case ENFILE:
        return pg_fail(error, PAPI_ECOUNT, call, "Raise `ulimit -n`, or count fewer events.",
                       "there are too few file descriptors: each event needs one for each thread "
                       "of process %d and of its descendants",
                       process);
    case EAGAIN:
        return pg_fail(error, PAPI_ESYS, call, "Try again, or count it from its start.",
                       "for %d seconds, process %d has started threads faster than their counters "
                       "could be opened",
                       MOST_SECONDS, process);
    case ENOTDIR:
        return pg_fail(error, PAPI_ENOSUPP, call,
                       "Mount /proc for this PID namespace, on a kernel with CONFIG_PROC_CHILDREN.",
                       "/proc does not list this process's threads and children");
    default:
        return PAPI_OK;
    }
}
