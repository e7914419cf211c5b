/* A total's elapsed time, against the intervals that the threads note for themselves. */
#define _GNU_SOURCE
#include "recording.h"

#include <time.h>

enum { THREADS = 4, MOST_CALLS = 3000 };

static papigen_recorder recorder;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;

/* The recorder's own interval for a call lies between the inner one and the outer one. */
typedef struct interval {
    int64_t begin, end;
} interval;
static interval inner[THREADS * MOST_CALLS], outer[THREADS * MOST_CALLS];

typedef struct workload {
    int calls, call_us, pause_us;
    bool takes_turns;
} workload;
static workload work;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void *make_calls(void *index) {
    size_t first = *(size_t *)index * (size_t)work.calls;
    unsigned seed = (unsigned)first;
    touch_in(recorder, "warm-up", 1);
    pthread_barrier_wait(&start);
    for (size_t i = first; i < first + (size_t)work.calls; i++) {
        if (work.takes_turns) {
            pthread_mutex_lock(&turn);
        }
        outer[i].begin = now();
        BEGIN(recorder, "work");
        inner[i].begin = now();
        usleep((unsigned)work.call_us);
        inner[i].end = now();
        END(recorder, "work");
        outer[i].end = now();
        if (work.takes_turns) {
            pthread_mutex_unlock(&turn);
        }
        usleep((unsigned)(rand_r(&seed) % (2 * work.pause_us + 1)));
    }
    return NULL;
}

static int compare_begins(const void *one, const void *other) {
    int64_t difference = ((const interval *)one)->begin - ((const interval *)other)->begin;
    return (difference > 0) - (difference < 0);
}

static int64_t union_of(interval *intervals) {
    size_t count = THREADS * (size_t)work.calls;
    qsort(intervals, count, sizeof *intervals, compare_begins);
    int64_t sum = 0, reached = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t begin = intervals[i].begin > reached ? intervals[i].begin : reached;
        reached = intervals[i].end > begin ? intervals[i].end : begin;
        sum += reached - begin;
    }
    return sum;
}

/* The total's lists are not valid afterwards. */
static papigen_region_total run(workload wanted) {
    work = wanted;
    recorder = recorder ? recorder : RECORDER(FAULTS);
    OK(papigen_recorder_reset(recorder, &error));
    pthread_barrier_init(&start, NULL, THREADS);
    pthread_t threads[THREADS];
    size_t indices[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        indices[i] = i;
        threads[i] = spawn(make_calls, &indices[i]);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    pthread_barrier_destroy(&start);
    papigen_report report;
    papigen_region_total *totals;
    size_t count;
    OK(papigen_recorder_report(recorder, &report, &error));
    OK(papigen_report_totals(report, &totals, &count, &error));
    EQUAL(count, 2);
    papigen_region_total total = totals[1];
    papigen_free(totals);
    OK(papigen_report_close(report, &error));
    return total;
}

static void few_calls_give_the_exact_elapsed_time(void) {
    const workload workloads[] = {
        {1, 50000, 0, false}, {200, 200, 600, false}, {2, 9000, 9000, false}};
    for (size_t i = 0; i < COUNT(workloads); i++) {
        papigen_region_total total = run(workloads[i]);
        IN_RANGE(total.elapsed_ns, union_of(inner), union_of(outer));
        CHECK(!total.is_elapsed_estimate);
    }
}

static void threads_that_take_turns_add_up(void) {
    papigen_region_total total = run((workload){600, 10, 20, true});
    EQUAL(total.elapsed_ns, total.wall_ns);
}

/* The estimate's standard error is about 2.5% here. */
static void many_calls_give_an_estimate(void) {
    papigen_region_total total = run((workload){is_slow() ? 600 : MOST_CALLS, 100, 100, false});
    IN_RANGE(total.elapsed_ns, union_of(inner) * 85 / 100, union_of(outer) * 115 / 100);
    CHECK(total.is_elapsed_estimate);
}

/* Most of these calls take their times from the task clock's reading, and the rest from the system.
 * The two differ while the system's clock is being steered, which the kernel limits to a tenth. */
static void short_calls_have_their_wall_time_and_faults(void) {
    enum { CALLS = 3000, CALLS_PER_FAULT = 100 };
    recorder = RECORDER(FAULTS, CLOCK);
    touch_in(recorder, "warm-up", 1);
    int64_t least_ns = 0, most_ns = 0;
    for (int call = 0; call < CALLS; call++) {
        most_ns -= now();
        BEGIN(recorder, "outer");
        BEGIN(recorder, "inner");
        int64_t began = now();
        if (call % CALLS_PER_FAULT == 0) {
            touch(1);
            usleep(call % (3 * CALLS_PER_FAULT) ? 0 : 100);
        }
        while (now() - began < 5000) {
        }
        least_ns += now() - began;
        END(recorder, "inner");
        END(recorder, "outer");
        most_ns += now();
    }
    total around = total_of(recorder, "outer"), within = total_of(recorder, "outer/inner");
    IN_RANGE(within.wall_ns, least_ns * 9 / 10, around.wall_ns);
    IN_RANGE(around.wall_ns, within.wall_ns, most_ns * 11 / 10);
    ABOUT(within.counts[0], CALLS / CALLS_PER_FAULT);
}

MAIN(TEST(few_calls_give_the_exact_elapsed_time, PLAIN),
     TEST(threads_that_take_turns_add_up, PLAIN), TEST(many_calls_give_an_estimate, PLAIN),
     TEST(short_calls_have_their_wall_time_and_faults, PLAIN))
