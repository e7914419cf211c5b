#define _GNU_SOURCE
#include "system/checks.h"

#include "base/clocks.h"
#include "base/lock.h"
#include "base/metric.h"
#include "counting/user_reads.h"
#include "events/names.h"
#include "system/loops.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef struct trial trial;

/* As what a check expects: another count of the same work. */
enum { MEASURED = -1 };

typedef struct check {
    const char *name;
    /* Sets `got`, and `expected` if that is MEASURED. An error makes the check not
     * available: the user gets that error too, and no wrong number. */
    int (*measure)(trial *work);
    pg_loop *loop;
    double expected;
    double low, high; /* as parts of `expected`, or of the loads if that is 0 */
    const char *group, *metric;
    /* What is counted. With a group, the factor that turns its metric into a count. */
    const char *formula;
    pg_loop *prepare;
} check;

struct trial {
    const check *check;
    char *buffer;
    pg_outcome *outcome;
    papigen_error why;
    pg_metric metric;
    const pg_event *events[PG_MAX_FORMULA_STEPS];
    size_t event_count;
};

static int lack(trial *work, const char *cause) {
    return pg_fail(&work->why, PAPI_ENOSUPP, "selftest", "", "%s", cause);
}

/* As a metric's finder. */
static const char *find_event(void *context, const char *name, size_t *term) {
    trial *work = context;
    const pg_event *event = NULL;
    if (work->event_count == PG_MAX_FORMULA_STEPS ||
        pg_event_find(name, &event, "selftest", NULL) != PAPI_OK) {
        return NULL;
    }
    size_t index = 0;
    for (work->events[work->event_count] = event; work->events[index] != event;) {
        index++;
    }
    work->event_count += index == work->event_count;
    *term = PG_FIRST_COUNT + index;
    return event->name;
}

/* Gives the reason for leaving the metric out, or that of the event which it lacks. */
static int lack_metric(trial *work, const papigen_event_group *group) {
    const char *of_metric = "the group has no such metric on this CPU.", *of_event = NULL;
    for (size_t i = 0; i < group->left_out_count; i++) {
        if (strcmp(group->left_out[i], work->check->metric) == 0) {
            of_metric = group->reasons[i];
        }
    }
    for (size_t i = 0; i < group->left_out_count && !of_event; i++) {
        of_event = strstr(of_metric, group->left_out[i]) ? group->reasons[i] : NULL;
    }
    const char *sentence = of_event ? of_event : of_metric;
    return pg_fail(&work->why, PAPI_ENOSUPP, "selftest", "", "%.*s", (int)strlen(sentence) - 1,
                   sentence);
}

/* Adds the formula that the group has for the metric on this CPU. */
static int add_metric(trial *work, pg_text *formula) {
    papigen_event_group *group = NULL;
    int status = papigen_find_group(work->check->group, &group, &work->why);
    if (status != PAPI_OK) {
        return status;
    }
    status = lack_metric(work, group);
    for (size_t i = 0; i < group->metrics_count; i++) {
        if (strcmp(group->metrics[i], work->check->metric) == 0) {
            pg_text_printf(formula, "(%s) * ", group->formulas[i]);
            status = PAPI_OK;
        }
    }
    papigen_free(group);
    return status;
}

static int read_formula(trial *work) {
    pg_text *formula = &work->outcome->counted;
    int status = work->check->group ? add_metric(work, formula) : PAPI_OK;
    if (status == PAPI_OK) {
        pg_text_add(formula, work->check->formula);
        pg_lock();
        status = pg_metric_read(&work->metric, work->check->name, pg_text_string(formula),
                                find_event, work, "selftest", &work->why);
        pg_leave();
    }
    return status;
}

typedef enum set_kind { OF_THREAD, MULTIPLEXED, OF_PROCESS } set_kind;

/* The set is to be closed even after a failure. */
static int start(trial *work, const pg_event *event, set_kind kind, papigen_set *set) {
    int status = papigen_create_eventset(set, &work->why);
    if (status == PAPI_OK && kind != OF_THREAD) {
        status = kind == MULTIPLEXED ? papigen_set_multiplex(*set, &work->why)
                                     : papigen_attach_process(*set, 0, &work->why);
    }
    status = status ? status : papigen_add_event(*set, event->name, &work->why);
    return status ? status : papigen_start(*set, &work->why);
}

/* Closes the set, and gives its count unless there has been a failure. */
static int finish(trial *work, int status, const pg_event *event, papigen_set set, double *count) {
    union {
        int64_t whole;
        double real;
    } value = {0};
    status = status ? status : papigen_stop(set, &value.whole, 1, &work->why);
    papigen_close(set, NULL);
    *count = event->is_float ? value.real : (double)value.whole;
    return status;
}

static int count(trial *work, const pg_event *event, set_kind kind, pg_loop *loop, double *result) {
    papigen_set set = 0;
    if (work->check->prepare) {
        work->check->prepare(work->buffer);
    }
    int status = start(work, event, kind, &set);
    if (status == PAPI_OK) {
        loop(work->buffer);
    }
    return finish(work, status, event, set, result);
}

/* Each event gets a run of its own, so that a formula never needs more counters than there are. */
static int evaluate(trial *work, pg_loop *loop, double *result) {
    double counts[PG_MAX_FORMULA_STEPS] = {0};
    double operands[PG_MAX_FORMULA_STEPS];
    int status = PAPI_OK;
    for (size_t i = 0; i < work->event_count && status == PAPI_OK; i++) {
        status = count(work, work->events[i], OF_THREAD, loop, &counts[i]);
    }
    for (size_t i = 0; i < work->metric.term_count; i++) {
        size_t term = work->metric.terms[i];
        bool is_time = term < PG_FIRST_COUNT || term == PG_ELAPSED; /* which cancels out */
        operands[i] = is_time ? 1 : counts[term - PG_FIRST_COUNT];
    }
    *result = pg_formula_value(work->metric.formula, operands);
    return status;
}

static int known_answer(trial *work) {
    if (work->check->loop == pg_loop_flops && !pg_flops_run_here()) {
        return lack(work, "the loop needs fused multiply-add instructions, which this CPU lacks");
    }
    return evaluate(work, work->check->loop, &work->outcome->got);
}

/* A memory controller also counts what other programs do. */
static int known_if_quiet(trial *work) {
    double background = 0;
    int status = evaluate(work, pg_loop_sleep, &background);
    if (status == PAPI_OK && background > work->check->expected / 4) {
        return lack(work, "other programs are using the memory too much");
    }
    return status ? status : known_answer(work);
}

static void run_for(int64_t nanoseconds, pg_loop *loop, char *buffer) {
    int64_t end = pg_clock_ns(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;
    while (pg_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
        loop(buffer);
    }
}

/* The task clock runs on while a hypervisor has the CPU, so only the elapsed time bounds it. */
static int clock_with_cpu_time(trial *work) {
    papigen_set set = 0;
    int64_t wall = pg_clock_ns(CLOCK_MONOTONIC);
    int status = start(work, work->events[0], OF_THREAD, &set);
    int64_t cpu = pg_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    run_for(20000000, work->check->loop, work->buffer);
    work->outcome->expected = (double)(pg_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu);
    status = finish(work, status, work->events[0], set, &work->outcome->got);
    work->outcome->high = work->check->high * (double)(pg_clock_ns(CLOCK_MONOTONIC) - wall);
    return status;
}

/* A read makes no system call where the kernel allows that, and a stop always makes one. */
static int read_with_stop(trial *work) {
    papigen_set set = 0;
    int64_t value = 0;
    int status = start(work, work->events[0], OF_THREAD, &set);
    work->check->loop(work->buffer);
    status = status ? status : papigen_read(set, &value, 1, &work->why);
    status = finish(work, status, work->events[0], set, &work->outcome->expected);
    work->outcome->got = (double)value;
    pg_lock();
    if (status == PAPI_OK && !pg_user_reads_work()) {
        status = pg_fail(&work->why, PAPI_ENOSUPP, "selftest", "", "counters are read %s",
                         pg_user_reads_state());
    }
    pg_leave();
    return status;
}

/* More copies of the event than a PMU has counters take turns, beside one that is exact. Their
 * mean is compared, which a change of speed between turns does not move. */
static int multiplexed_with_exact(trial *work) {
    enum { COPIES = 24, TIME_FOR_ALL_TURNS_NS = 500000000 };
    if (pg_is_simulated()) {
        return lack(work, "a simulator has no counters to share");
    }
    const pg_event *event = work->events[0];
    papigen_set exact = 0, copies[COPIES] = {0};
    int status = PAPI_OK;
    for (size_t i = 0; i < COPIES && status == PAPI_OK; i++) {
        status = start(work, event, MULTIPLEXED, &copies[i]);
    }
    status = status ? status : start(work, event, OF_THREAD, &exact);
    run_for(status ? 0 : TIME_FOR_ALL_TURNS_NS, work->check->loop, work->buffer);
    status = finish(work, status, event, exact, &work->outcome->expected);
    work->outcome->got = 0;
    for (size_t i = 0; i < COPIES; i++) {
        double estimate = 0;
        status = finish(work, status, event, copies[i], &estimate);
        work->outcome->got += estimate / COPIES;
    }
    return status;
}

static void *run_again(void *context) {
    const trial *work = context;
    if (work->check->prepare) {
        work->check->prepare(work->buffer);
    }
    work->check->loop(work->buffer);
    return NULL;
}

/* This thread and a new one each run the loop, so the process must count twice as much. */
static int process_with_thread(trial *work) {
    const pg_event *event = work->events[0];
    papigen_set process = 0, thread = 0;
    pthread_t other;
    int status = start(work, event, OF_PROCESS, &process);
    status = status ? status : start(work, event, OF_THREAD, &thread);
    status = status ? status : papigen_reset(process, &work->why); /* to leave that start out */
    run_again(work);
    if (status == PAPI_OK) {
        status = pthread_create(&other, NULL, run_again, work) == 0
                     ? pthread_join(other, NULL)
                     : lack(work, "no thread could be started");
    }
    status = finish(work, status, event, thread, &work->outcome->expected);
    work->outcome->expected *= 2;
    return finish(work, status, event, process, &work->outcome->got);
}

#define INSTRUCTIONS "{PAPI_TOT_INS}"
#define THOUSANDS INSTRUCTIONS " / 1000"
#define FAULTS "{page-faults}"

/* docs/troubleshooting.md gives the reason for each bound. */
static const check checks[] = {
    {"page faults", known_answer, pg_loop_touch, PG_PAGES, 1, 1.05, .formula = FAULTS,
     .prepare = pg_buffer_release},
    {"context switches", known_answer, pg_loop_sleep, PG_SLEEPS, 0.9, 1.5,
     .formula = "{context-switches}"},
    {"task clock", clock_with_cpu_time, pg_loop_load_near, MEASURED, 0.95, 1.05,
     .formula = "{task-clock}"},
    {"instructions", known_answer, pg_loop_branches, PG_INSTRUCTIONS, 0.99, 1.01,
     .formula = INSTRUCTIONS},
    {"branches", known_answer, pg_loop_branches, PG_BRANCHES, 0.99, 1.01, "branches",
     "branches_per_instruction", .formula = INSTRUCTIONS},
    {"conditional mispredictions", known_answer, pg_loop_random_conditions, PG_ROUNDS / 2.0, 0.5,
     1.5, "branches", "branch_mpki", .formula = THOUSANDS},
    {"indirect mispredictions", known_answer, pg_loop_random_targets, PG_ROUNDS / 2.0, 0.5, 2.2,
     "branches", "branch_mpki", .formula = THOUSANDS},
    {"level 1 misses", known_answer, pg_loop_load_farther, PG_LOADS, 0.5, 4, "caches", "l1d_mpki",
     THOUSANDS, pg_buffer_fill},
    {"no level 1 misses", known_answer, pg_loop_load_near, 0, 0, 0.1, "caches", "l1d_mpki",
     THOUSANDS, pg_buffer_fill},
    {"level 2 misses", known_answer, pg_loop_load_memory, PG_LOADS, 0.5, 4, "caches", "l2_mpki",
     THOUSANDS, pg_buffer_flush},
    {"last level misses", known_answer, pg_loop_load_memory, PG_LOADS, 0.5, 4, "caches", "llc_mpki",
     THOUSANDS, pg_buffer_flush},
    {"no last level misses", known_answer, pg_loop_load_farther, 0, 0, 0.1, "caches", "llc_mpki",
     THOUSANDS, pg_buffer_fill},
    {"floating-point operations", known_answer, pg_loop_flops, PG_FLOPS, 0.98, 1.02, "flops",
     "mflops", .formula = "elapsed_ns / 1e3"},
    {"bytes from memory", known_if_quiet, pg_loop_stream, PG_BUFFER_BYTES, 0.8, 1.6, "memory",
     "read_gb_per_s", "elapsed_ns", pg_buffer_flush},
    {"read with no system call", read_with_stop, pg_loop_branches, MEASURED, 0.99, 1,
     .formula = INSTRUCTIONS},
    {"multiplexed and exact", multiplexed_with_exact, pg_loop_branches, MEASURED, 0.8, 1.2,
     .formula = INSTRUCTIONS},
    {"process and thread, faults", process_with_thread, pg_loop_touch, MEASURED, 0.95, 1.05,
     .formula = FAULTS, .prepare = pg_buffer_release},
    {"process and thread, instructions", process_with_thread, pg_loop_branches, MEASURED, 0.98,
     1.02, .formula = INSTRUCTIONS},
};
const size_t pg_check_count = sizeof checks / sizeof *checks;

static int try_once(trial *work) {
    const check *wanted = work->check;
    pg_outcome *outcome = work->outcome;
    outcome->expected = wanted->expected;
    outcome->high = 0;
    int status = wanted->measure(work);
    double whole = wanted->expected == 0 ? PG_LOADS : outcome->expected;
    outcome->low = wanted->low * whole;
    outcome->high = outcome->high > 0 ? outcome->high : wanted->high * whole;
    /* Two counts of 0 agree, and prove nothing. */
    bool is_right = whole > 0 && outcome->got >= outcome->low && outcome->got <= outcome->high;
    outcome->verdict = is_right ? PG_PASS : PG_FAIL;
    return status;
}

pg_outcome pg_run_check(size_t index, char *buffer) {
    /* A busy machine disturbs some runs, and a wrong count is wrong in all. */
    enum { ATTEMPTS = 3 };
    pg_outcome outcome = {.name = checks[index].name, .verdict = PG_FAIL};
    trial work = {.check = &checks[index], .buffer = buffer, .outcome = &outcome};
    int status = read_formula(&work);
    if (status == PAPI_OK && !pg_loops_run_here() &&
        (work.check->group || work.check->loop == pg_loop_branches)) {
        status = lack(&work, "there are loops only for x86-64 and aarch64");
    }
    for (int i = 0; i < ATTEMPTS && status == PAPI_OK && outcome.verdict == PG_FAIL; i++) {
        status = try_once(&work);
    }
    if (status != PAPI_OK) {
        outcome.verdict = PG_NOT_AVAILABLE;
        outcome.reason = pg_reason_of(&work.why);
    }
    pg_metric_free(&work.metric);
    return outcome;
}
