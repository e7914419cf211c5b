#define _GNU_SOURCE
#include "base/threads.h"

#include "base/clocks.h"
#include "base/descriptors.h"
#include "base/files.h"
#include "base/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATH_SIZE = 64, MOST_SECONDS = 5 };

typedef struct id_list {
    int *ids;
    size_t count, capacity;
} id_list;

typedef struct family {
    id_list processes, threads;
} family;

static int append(id_list *list, const char *text) {
    int id = (int)strtol(text, NULL, 10);
    if (list->count == list->capacity) {
        size_t larger = 2 * list->capacity + 64;
        int *grown = realloc(list->ids, larger * sizeof *grown);
        if (!grown) {
            return ENOMEM;
        }
        list->ids = grown;
        list->capacity = larger;
    }
    list->ids[list->count] = id;
    list->count += id > 0;
    return 0;
}

static void free_family(family *members) {
    free(members->processes.ids);
    free(members->threads.ids);
}

static int unless_ended(int why) {
    return why == ENOENT || why == ESRCH ? 0 : why;
}

static int list_children(family *members, int thread) {
    char text[PATH_SIZE];
    snprintf(text, sizeof text, "/proc/%d/task/%d/children", thread, thread);
    FILE *file = fopen(text, "re");
    if (!file) {
        return unless_ended(errno);
    }
    int why = 0;
    while (why == 0 && fscanf(file, "%20s", text) == 1) {
        why = append(&members->processes, text);
    }
    fclose(file);
    return why;
}

static int list_threads(family *members, int process) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *folder = opendir(path);
    if (!folder) {
        return unless_ended(errno);
    }
    size_t first = members->threads.count;
    int why = 0;
    for (const struct dirent *entry; why == 0 && (entry = readdir(folder));) {
        why = append(&members->threads, entry->d_name);
    }
    closedir(folder);
    for (size_t i = first; i < members->threads.count && why == 0; i++) {
        why = list_children(members, members->threads.ids[i]);
    }
    return why;
}

static int compare_ids(const void *one, const void *other) {
    return *(const int *)one - *(const int *)other;
}

/* A child that changes parents meanwhile is met twice. */
static void sort_uniquely(id_list *list) {
    size_t kept = 0;
    if (list->count > 0) {
        qsort(list->ids, list->count, sizeof *list->ids, compare_ids);
    }
    for (size_t i = 0; i < list->count; i++) {
        if (kept == 0 || list->ids[i] != list->ids[kept - 1]) {
            list->ids[kept++] = list->ids[i];
        }
    }
    list->count = kept;
}

static int list_family(family *members, int process) {
    members->processes.count = members->threads.count = 0;
    int why = list_threads(members, process);
    for (size_t i = 0; i < members->processes.count && why == 0; i++) {
        why = list_threads(members, members->processes.ids[i]);
    }
    sort_uniquely(&members->threads);
    return why;
}

/* Gives a field of a thread's stat file, numbered as in proc(5), and those after it, or "". */
static const char *stat_field(int thread, int number, char line[1024]) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", thread, thread);
    const char *field = pg_read_line(AT_FDCWD, path, line, 1024) ? strrchr(line, ')') : NULL;
    for (int at = 2; field && at < number; at++) {
        field = strchr(field + 1, ' ');
    }
    return field ? field + 1 : "";
}

static bool is_busy(int thread) {
    char line[1024];
    char state = *stat_field(thread, 3, line);
    return state == 'R' || state == 'D';
}

/* A thread inherits early in its creation, and is listed only at the end. So give a creation that
 * began before the opening the time to finish. */
static void let_finish_cloning(int thread, int64_t deadline) {
    enum { CLONE_NS = 200000 };
    char text[PATH_SIZE];
    /* This waits while a fork copies the memory map, which alone takes long. */
    snprintf(text, sizeof text, "/proc/%d/cmdline", thread);
    pg_read_line(AT_FDCWD, text, text, sizeof text);
    struct perf_event_attr request = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = true};
    int clock = pg_descriptors_open_for(request, thread, -1, -1);
    if (clock < 0) {
        return;
    }
    uint64_t ran = 0;
    while (read(clock, &ran, sizeof ran) > 0 && ran < CLONE_NS && is_busy(thread) &&
           pg_clock_ns(CLOCK_MONOTONIC) < deadline) {
        usleep(CLONE_NS / 4000);
    }
    close(clock);
}

static void settle(const id_list *threads) {
    int64_t deadline = pg_clock_ns(CLOCK_MONOTONIC) + 10000000;
    int own = (int)pg_thread_tid();
    for (size_t i = 0; i < threads->count && pg_clock_ns(CLOCK_MONOTONIC) < deadline; i++) {
        if (threads->ids[i] != own && is_busy(threads->ids[i])) {
            let_finish_cloning(threads->ids[i], deadline);
        }
    }
}

static bool includes(const id_list *all, const id_list *some) {
    size_t i = 0;
    while (i < some->count &&
           bsearch(&some->ids[i], all->ids, all->count, sizeof *all->ids, compare_ids)) {
        i++;
    }
    return i == some->count;
}

/* Nothing tells whether a thread that started meanwhile has inherited. Once none of those is left,
 * every later thread descends from one that was opened. */
static int wait_for_newcomers(const id_list *opened, int process) {
    family now = {0};
    int why = EAGAIN;
    for (int look = 0; look < 4 && why == EAGAIN; look++) {
        why = list_family(&now, process);
        why = why == 0 && !includes(opened, &now.threads) ? EAGAIN : why;
    }
    free_family(&now);
    return why;
}

static int try_cover(int process, const pg_opener *opener, bool may_wait) {
    family before = {0};
    int why = list_family(&before, process);
    bool is_alive = false;
    for (size_t i = 0; i < before.threads.count && why == 0; i++) {
        why = opener->open(opener->context, before.threads.ids[i]);
        is_alive |= why == 0;
        why = why == ESRCH ? 0 : why;
    }
    if (why == 0 && may_wait) {
        settle(&before.threads);
    }
    if (why == 0) {
        why = before.threads.count ? wait_for_newcomers(&before.threads, process) : 0;
    }
    free_family(&before);
    return why == 0 && !is_alive ? ESRCH : why;
}

int pg_cover_process(int process, const pg_opener *opener) {
    /* Waiting lets more threads start, so a process that never pauses is tried without. */
    enum { PATIENT_ATTEMPTS = 8 };
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/self/task/%d/children", (int)pg_thread_tid());
    if (access(path, R_OK) != 0) {
        return ENOTDIR;
    }
    int64_t deadline = pg_clock_ns(CLOCK_MONOTONIC) + MOST_SECONDS * INT64_C(1000000000);
    int why = try_cover(process, opener, true);
    for (int attempt = 1; why == EAGAIN && pg_clock_ns(CLOCK_MONOTONIC) < deadline; attempt++) {
        opener->close_all(opener->context);
        sched_yield();
        why = try_cover(process, opener, attempt < PATIENT_ATTEMPTS);
    }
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
        return pg_fail(error, PAPI_ESYS, call, "Start counting before it starts its threads.",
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

/* With the children that it has waited for. */
static int64_t cpu_ns_of(int process) {
    clockid_t clock;
    char line[1024], *rest = NULL;
    int64_t ticks = strtoll(stat_field(process, 16, line), &rest, 10);
    ticks += strtoll(rest, NULL, 10);
    return ticks * (1000000000 / sysconf(_SC_CLK_TCK)) +
           (clock_getcpuclockid(process, &clock) == 0 ? pg_clock_ns(clock) : 0);
}

int64_t pg_family_cpu_ns(void) {
    struct rusage ended = {0};
    getrusage(RUSAGE_CHILDREN, &ended);
    int64_t sum = (ended.ru_utime.tv_sec + ended.ru_stime.tv_sec) * INT64_C(1000000000) +
                  (ended.ru_utime.tv_usec + ended.ru_stime.tv_usec) * INT64_C(1000);
    siginfo_t unused;
    /* Most programs have no children, and this tells so without a walk through /proc. */
    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0) {
        family members = {0};
        list_family(&members, getpid());
        for (size_t i = 0; i < members.processes.count; i++) {
            sum += cpu_ns_of(members.processes.ids[i]);
        }
        free_family(&members);
    }
    return sum + pg_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}
