#define _GNU_SOURCE
#include "base/family.h"

#include "base/clocks.h"
#include "base/files.h"
#include "base/simulation.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATH_SIZE = 64 };

int pg_ids_add(pg_ids *list, int id) {
    if (list->count == list->capacity) {
        size_t larger = 2 * list->capacity + 64;
        int *grown = realloc(list->ids, larger * sizeof *grown);
        if (!grown) {
            return ENOMEM;
        }
        list->ids = grown;
        list->capacity = larger;
    }
    list->ids[list->count++] = id;
    return 0;
}

static int compare_ids(const void *one, const void *other) {
    return *(const int *)one - *(const int *)other;
}

/* It drops repeats: a child that changes parents during a listing is met twice. */
void pg_ids_sort(pg_ids *list) {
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

bool pg_ids_have(const pg_ids *list, int id) {
    return list->count > 0 && bsearch(&id, list->ids, list->count, sizeof id, compare_ids);
}

static int add_number(pg_ids *list, const char *text) {
    int id = (int)strtol(text, NULL, 10);
    return id > 0 ? pg_ids_add(list, id) : 0;
}

static int unless_ended(int why) {
    return why == ENOENT || why == ESRCH ? 0 : why;
}

int pg_list_threads(pg_ids *threads, int process) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *folder = opendir(path);
    if (!folder) {
        return unless_ended(errno);
    }
    int why = 0;
    for (const struct dirent *entry; why == 0 && (entry = readdir(folder));) {
        why = add_number(threads, entry->d_name);
    }
    closedir(folder);
    return why;
}

size_t pg_count_threads(int process) {
    char path[PATH_SIZE];
    struct stat folder;
    snprintf(path, sizeof path, "/proc/%d/task", process);
    return stat(path, &folder) == 0 ? folder.st_nlink - 2 : 0;
}

static int list_children(pg_ids *processes, int thread) {
    char text[PATH_SIZE];
    snprintf(text, sizeof text, "/proc/%d/task/%d/children", thread, thread);
    FILE *file = fopen(text, "re");
    if (!file) {
        return unless_ended(errno);
    }
    int why = 0;
    while (why == 0 && fscanf(file, "%20s", text) == 1) {
        why = add_number(processes, text);
    }
    fclose(file);
    return why;
}

int pg_list_family(pg_ids *processes, int process) {
    pg_ids threads = {0};
    processes->count = 0;
    int why = pg_ids_add(processes, process);
    for (size_t i = 0; i < processes->count && why == 0; i++) {
        why = pg_list_threads(&threads, processes->ids[i]);
        /* The first thread comes last, since it takes over the children of those that end. */
        while (why == 0 && threads.count > 0) {
            why = list_children(processes, threads.ids[--threads.count]);
        }
    }
    free(threads.ids);
    pg_ids_sort(processes);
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

int64_t pg_stat_number(int process, int field) {
    char line[1024];
    return strtoll(stat_field(process, field, line), NULL, 10);
}

int64_t pg_status_number(int process, const char *label, int64_t otherwise) {
    char path[64], line[512];
    snprintf(path, sizeof path, "/proc/%d/status", process);
    FILE *status = fopen(path, "re");
    int64_t number = otherwise;
    while (status && fgets(line, sizeof line, status)) {
        const char *last = strrchr(line, '\t');
        if (last && pg_has_prefix(line, label)) {
            number = strtoll(last, NULL, 10);
        }
    }
    if (status) {
        fclose(status);
    }
    return number;
}

bool pg_thread_is_busy(int thread) {
    char line[1024];
    char state = *stat_field(thread, 3, line);
    return state == 'R' || state == 'D';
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

int pg_own_cpu_clock(void) {
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return pg_is_simulated() ? pg_simulated_instructions(0).thread : clock;
}

int64_t pg_cpu_clock_ns(int clock) {
    return pg_is_simulated() ? pg_simulated_instructions(clock).of_thread : pg_clock_ns(clock);
}

int64_t pg_family_cpu_ns(void) {
    if (pg_is_simulated()) {
        pg_simulated_totals totals;
        pg_simulated_process(getpid(), false, &totals);
        return totals.counts[PG_FETCHES];
    }
    struct rusage ended = {0};
    getrusage(RUSAGE_CHILDREN, &ended);
    int64_t sum = (ended.ru_utime.tv_sec + ended.ru_stime.tv_sec) * INT64_C(1000000000) +
                  (ended.ru_utime.tv_usec + ended.ru_stime.tv_usec) * INT64_C(1000);
    siginfo_t unused;
    /* Most programs have no children, and this tells so without a walk through /proc. */
    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0) {
        pg_ids family = {0};
        int own = getpid();
        pg_list_family(&family, own);
        for (size_t i = 0; i < family.count; i++) {
            sum += family.ids[i] == own ? 0 : cpu_ns_of(family.ids[i]);
        }
        free(family.ids);
    }
    return sum + pg_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}
