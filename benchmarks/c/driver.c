/* The C driver. benchmarks/harness/drivers.py says what a driver does. */
#define _GNU_SOURCE
#include "../../c_core/base/clocks.h"
#include "bare.h"
#include "baseline.h"

#include <papigen.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { RIVAL_BATCH = 100, WARM_UP = 100, MOST_FAULTS = 1000 };

static const char *const perf_events[] = {BASELINE_FIRST_EVENT, BASELINE_SECOND_EVENT};
static const char *const sde_events[] = {BASELINE_SDE_EVENT};

/* One case, open on one thread. */
typedef struct workload {
    void (*run)(struct workload *work, long operations);
    papigen_set set;
    papigen_recorder recorder;
    papigen_counter counter;
    papigen_error error;
    int64_t values[2];
    long faults; /* in each region of a busy case, which otherwise sleeps */
} workload;

static void check(const workload *work, int status) {
    if (__builtin_expect(status != 0, 0)) {
        fprintf(stderr, "%s\n", work->error.message);
        exit(EXIT_FAILURE);
    }
}

static void run_raw(workload *work, long operations) {
    (void)work;
    baseline_run(operations);
}

static void run_bare_read(workload *work, long operations) {
    for (int leader = baseline_leader(); operations > 0; operations--) {
        check(work, bare_read(leader));
    }
}

static void run_bare_start_stop(workload *work, long operations) {
    for (int leader = baseline_leader(); operations > 0; operations--) {
        check(work, bare_start(leader) || bare_stop(leader));
    }
}

static void run_empty_call(workload *work, long operations) {
    (void)work;
    for (long i = 0; i < operations; i++) {
        baseline_nothing();
    }
}

static void run_update(workload *work, long operations) {
    for (long i = 0; i < operations; i++) {
        check(work, papigen_counter_add(work->counter, 1, &work->error));
    }
}

static void run_read(workload *work, long operations) {
    for (long i = 0; i < operations; i++) {
        check(work, papigen_read(work->set, work->values, 2, &work->error));
    }
}

static void run_start_stop(workload *work, long operations) {
    for (long i = 0; i < operations; i++) {
        check(work, papigen_start(work->set, &work->error));
        check(work, papigen_stop(work->set, work->values, 2, &work->error));
    }
}

static void run_region(workload *work, long operations) {
    for (long i = 0; i < operations; i++) {
        check(work, papigen_recorder_begin(work->recorder, "empty", &work->error));
        check(work, papigen_recorder_end(work->recorder, "empty", &work->error));
    }
}

static void run_busy_region(workload *work, long operations) {
    static char *pages;
    size_t size = (size_t)getpagesize();
    if (!pages) {
        pages = mmap(NULL, MOST_FAULTS * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, MOST_FAULTS * size, MADV_NOHUGEPAGE);
    }
    for (long i = 0; i < operations; i++) {
        check(work, papigen_recorder_begin(work->recorder, "busy", &work->error));
        for (size_t page = 0; page < (size_t)work->faults; page++) {
            pages[page * size] = 1;
        }
        check(work, work->faults ? madvise(pages, (size_t)work->faults * size, MADV_DONTNEED)
                                 : usleep(1));
        check(work, papigen_recorder_end(work->recorder, "busy", &work->error));
    }
}

/* Below 16 descriptors, papigen spares none for reading without a system call, and it does not ask
 * again within a sample. The counters open first. */
static void warm(workload *work, void (*run)(workload *, long), long operations, bool by_kernel) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (by_kernel) {
        run(work, 1);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){15, limit.rlim_max});
    }
    run(work, operations);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void open_set(workload *work, const char *const *events, size_t count) {
    check(work, papigen_create_eventset(&work->set, &work->error));
    check(work, papigen_add_events(work->set, events, count, &work->error));
}

static void define_metrics(workload *work) {
    check(work, papigen_recorder_define_work(work->recorder, "items", &work->error));
    for (char name[] = "a"; name[0] < 'k'; name[0]++) {
        check(work, papigen_recorder_define_metric(work->recorder, name, "{page-faults} / {items}",
                                                   &work->error));
    }
}

static void open_case(workload *work, const char *name) {
    *work = (workload){0};
    bool is_sde = strcmp(name, "sde_read") == 0;
    long warm_up = strcmp(name, "first_reads") == 0 ? 0 : WARM_UP;
    bool by_kernel = strstr(name, "_by_kernel") != NULL;
    if (strncmp(name, "raw_", 4) == 0) {
        baseline_open(name);
        work->run = run_raw;
    } else if (strncmp(name, "bare_", 5) == 0) {
        baseline_open(name);
        work->run = strcmp(name, "bare_read") == 0 ? run_bare_read : run_bare_start_stop;
    } else if (is_sde || strncmp(name, "read", strlen("read")) == 0 || warm_up == 0) {
        open_set(work, is_sde ? sde_events : perf_events, is_sde ? 1 : 2);
        check(work, papigen_start(work->set, &work->error));
        work->run = run_read;
    } else if (strcmp(name, "start_stop") == 0) {
        open_set(work, perf_events, 2);
        work->run = run_start_stop;
        warm_up = 1;
    } else if (strncmp(name, "region", strlen("region")) == 0) {
        check(work,
              papigen_recorder_new(perf_events, 2, false, false, &work->recorder, &work->error));
        if (strcmp(name, "region_with_metrics") == 0) {
            define_metrics(work);
        }
        work->run = run_region;
    } else if (strncmp(name, "busy_", strlen("busy_")) == 0) {
        check(work,
              papigen_recorder_new(perf_events, 2, false, false, &work->recorder, &work->error));
        /* Empty regions come first, so that the faults meet a watcher that is on. */
        warm(work, run_region, WARM_UP, by_kernel);
        work->faults = strtol(name + strlen("busy_"), NULL, 10);
        work->run = run_busy_region;
        warm_up = 0;
    } else if (strcmp(name, "update") == 0) {
        check(work, papigen_publish("bench", "updates", &work->counter, &work->error));
        work->run = run_update;
    } else if (strcmp(name, "empty_call") == 0) {
        work->run = run_empty_call;
    } else {
        fprintf(stderr, "there is no case %s\n", name);
        exit(EXIT_FAILURE);
    }
    warm(work, work->run, warm_up, by_kernel && warm_up > 0);
}

static void close_case(workload *work) {
    if (work->run != run_empty_call && !work->set && !work->recorder && !work->counter) {
        baseline_close();
    } else if (work->set) {
        check(work, papigen_close(work->set, &work->error));
    } else if (work->recorder) {
        check(work, papigen_recorder_close(work->recorder, &work->error));
    }
}

static atomic_bool rival_runs;

static void *run_rival(void *name) {
    workload work;
    open_case(&work, name);
    rival_runs = true;
    while (rival_runs) {
        work.run(&work, RIVAL_BATCH);
    }
    close_case(&work);
    return NULL;
}

static long now_ns(void) {
    return pg_clock_ns(CLOCK_MONOTONIC);
}

/* Gives how far the gauge moves during the operations. */
static long sample(char *name, long operations, long (*gauge)(void)) {
    char *plus = strchr(name, '+');
    pthread_t rival = 0;
    if (plus) {
        *plus = '\0';
    }
    workload work;
    open_case(&work, name);
    if (plus) {
        if (pthread_create(&rival, NULL, run_rival, name) != 0) {
            abort();
        }
        while (!rival_runs) {
        }
    }
    long before = gauge();
    work.run(&work, operations);
    long after = gauge();
    if (plus) {
        rival_runs = false;
        pthread_join(rival, NULL);
    }
    close_case(&work);
    return after - before;
}

static long faults(const char *name, long operations) {
    workload work;
    int64_t total = 0;
    if (strcmp(name, "measure") == 0) {
        for (long i = 0; i <= operations; i++) {
            open_case(&work, "start_stop");
            total += i > 0 ? work.values[0] : 0;
            close_case(&work);
        }
        return total;
    }
    open_case(&work, name);
    check(&work, papigen_recorder_reset(work.recorder, &work.error));
    work.run(&work, operations);
    papigen_report report = 0;
    check(&work, papigen_recorder_report(work.recorder, &report, &work.error));
    const char *const path[] = {"empty"};
    check(&work, papigen_report_count(report, perf_events[0], path, 1, &total, &work.error));
    check(&work, papigen_report_close(report, &work.error));
    close_case(&work);
    return total;
}

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("usage: driver time|allocations|faults OPERATIONS CASE,...\n", stderr);
        return EXIT_FAILURE;
    }
    workload first;
    check(&first, papigen_init(&first.error));
    const char *quantity = arguments[1];
    long operations = strtol(arguments[2], NULL, 10);
    long (*gauge)(void) = strcmp(quantity, "time") == 0 ? now_ns : baseline_allocations;
    for (char *name; (name = strsep(&arguments[3], ","));) {
        bool is_faults = strcmp(quantity, "faults") == 0;
        printf("%ld\n", is_faults ? faults(name, operations) : sample(name, operations, gauge));
    }
    return EXIT_SUCCESS;
}
