/* The driver for a process of 100 threads. See benchmarks/harness/drivers.py. */
#define _GNU_SOURCE
#include "../../c_core/base/clocks.h"
#include "bare.h"
#include "baseline.h"

#include <papigen.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 100 };

static papigen_error error = {.message = "a system call failed"};
static _Atomic long threads[THREADS];

static void check(long status) {
    if (status != 0) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void *idle(void *thread) {
    *(_Atomic long *)thread = syscall(SYS_gettid);
    pause();
    return NULL;
}

static long time_process_reads(long operations) {
    const char *const events[] = {BASELINE_FIRST_EVENT, BASELINE_SECOND_EVENT};
    papigen_set set = 0;
    int64_t values[2];
    check(papigen_new_eventset(events, 2, &set, &error) || papigen_attach_process(set, 0, &error) ||
          papigen_start(set, &error));
    long start = pg_clock_ns(CLOCK_MONOTONIC);
    for (long i = 0; i < operations; i++) {
        check(papigen_read(set, values, 2, &error));
    }
    long time = pg_clock_ns(CLOCK_MONOTONIC) - start;
    check(papigen_close(set, &error));
    return time;
}

static long time_bare_reads(long operations) {
    int leaders[THREADS], members[THREADS];
    for (int i = 0; i < THREADS; i++) {
        leaders[i] = baseline_counter(PERF_COUNT_SW_PAGE_FAULTS, threads[i], -1);
        members[i] = baseline_counter(PERF_COUNT_SW_TASK_CLOCK, threads[i], leaders[i]);
    }
    long start = pg_clock_ns(CLOCK_MONOTONIC);
    for (long i = 0; i < operations * THREADS; i++) {
        check(bare_read(leaders[i % THREADS]));
    }
    long time = pg_clock_ns(CLOCK_MONOTONIC) - start;
    for (int i = 0; i < THREADS; i++) {
        close(members[i]);
        close(leaders[i]);
    }
    return time;
}

int main(int count, char **arguments) {
    check(count != 4);
    threads[0] = getpid();
    for (int i = 1; i < THREADS; i++) {
        pthread_t thread;
        check(pthread_create(&thread, NULL, idle, (void *)&threads[i]));
        while (!threads[i]) {
            usleep(10);
        }
    }
    long operations = strtol(arguments[2], NULL, 10);
    for (char *name; (name = strsep(&arguments[3], ","));) {
        bool is_bare = strcmp(name, "bare_reads") == 0;
        printf("%ld\n", is_bare ? time_bare_reads(operations) : time_process_reads(operations));
    }
    return EXIT_SUCCESS;
}
