/* Counts of other threads that are busy, or that start and end, while a set starts or is read. */
#define _GNU_SOURCE
#include "processes.h"

#include <sched.h>
#include <stdatomic.h>

static atomic_bool is_over;
static atomic_long touches_ended;
enum { BRIEF_PAGES = 400 };

static void *touch_briefly(void *unused) {
    touch(BRIEF_PAGES);
    touches_ended++;
    return unused;
}

static void *do_nothing(void *unused) {
    return unused;
}

static atomic_long orders;

/* A thread that was missed, or opened twice, shows in the count of the next that it starts. */
static void *churn(void *unused) {
    while (!is_over) {
        long wanted = 1;
        on_new_thread(
            atomic_compare_exchange_strong(&orders, &wanted, 0) ? touch_briefly : do_nothing, NULL);
    }
    return unused;
}

static void threads_that_come_and_go_are_counted_once(void) {
    pthread_t churners[] = {spawn(churn, NULL), spawn(churn, NULL)};
    papigen_set set = process_set(0);
    for (int run = 0; run < (is_slow() ? 10 : 200); run++) {
        int64_t values[2];
        long ended = touches_ended;
        OK(papigen_start(set, &error));
        for (orders = 1; touches_ended == ended; usleep(100)) {
            OK(papigen_read(set, values, 2, &error));
        }
        IN_RANGE(faults_at_stop(set), BRIEF_PAGES, is_sanitized ? INT32_MAX : BRIEF_PAGES * 3 / 2);
    }
    is_over = true;
    pthread_join(churners[0], NULL);
    pthread_join(churners[1], NULL);
}

static atomic_long followed;

static papigen_set follow(papigen_set set) {
    while (!followed) {
        usleep(10);
    }
    OK(papigen_set_inherit(set, true, &error));
    OK(papigen_attach(set, atomic_exchange(&followed, 0), &error));
    return set;
}

static void *churn_while_followed(void *unused) {
    followed = gettid();
    return churn(unused);
}

static void a_set_that_inherits_starts_on_a_thread_that_forks(void) {
    pthread_t churner = spawn(churn_while_followed, NULL);
    papigen_set set = follow(SET(FAULTS, CLOCK));
    for (int run = 0; run < (is_slow() ? 10 : 1000); run++) {
        OK(papigen_start(set, &error));
        for (orders = 1; touches_ended == run;) {
            usleep(100);
        }
        IN_RANGE(faults_at_stop(set), BRIEF_PAGES, INT32_MAX);
    }
    is_over = true;
    pthread_join(churner, NULL);
}

static void *touch_after_gate(void *gate) {
    char unused;
    CHECK(read(*(int *)gate, &unused, 1) == 0);
    return touch_briefly(NULL);
}

static void *start_waiters(void *gate) {
    pthread_t waiters[10];
    for (followed = gettid(); !atomic_exchange(&orders, 0);) {
        sched_yield();
    }
    for (size_t i = 0; i < COUNT(waiters); i++) {
        waiters[i] = spawn(touch_after_gate, gate);
    }
    for (size_t i = 0; i < COUNT(waiters); i++) {
        pthread_join(waiters[i], NULL);
    }
    return NULL;
}

static void a_thread_born_during_the_start_has_all_events_or_none(void) {
    for (int run = 0; run < (is_slow() ? 4 : 100); run++) {
        int gate[2];
        CHECK(pipe(gate) == 0);
        pthread_t starter = spawn(start_waiters, gate);
        papigen_set set = follow(SET(FAULTS, "perf::MINOR-FAULTS"));
        /* Multiplexed events have a group each. */
        if (run % 2) {
            OK(papigen_set_multiplex(set, &error));
        }
        int64_t values[2];
        orders = 1;
        OK(papigen_start(set, &error));
        OK(papigen_read(set, values, 2, &error));
        close(gate[1]);
        pthread_join(starter, NULL);
        OK(papigen_stop(set, values, 2, &error));
        IN_RANGE(llabs(values[0] - values[1]), 0, is_sanitized ? INT32_MAX : BRIEF_PAGES / 2);
        OK(papigen_close(set, &error));
        close(gate[0]);
    }
}

enum { SPIN_NS = 2000000 };

static void *spin_when_ordered(void *unused) {
    while (!is_over) {
        if (orders) {
            for (int64_t end = cpu_nanoseconds() + SPIN_NS; cpu_nanoseconds() < end;) {
            }
            orders = 0;
        }
    }
    return unused;
}

/* A clock that joins a running group of another kind waits for the thread's next turn on a CPU. */
static void every_event_starts_on_a_thread_that_keeps_its_cpu(void) {
    pthread_t spinner = spawn(spin_when_ordered, NULL);
    papigen_set set = process_set(0);
    for (int run = 0; run < (is_slow() ? 5 : 100); run++) {
        int64_t values[2];
        OK(papigen_start(set, &error));
        for (orders = 1; orders;) {
            usleep(SPIN_NS / 1000);
        }
        OK(papigen_stop(set, values, 2, &error));
        IN_RANGE(values[1], SPIN_NS / 2, INT64_MAX);
    }
    is_over = true;
    pthread_join(spinner, NULL);
}

static void *touch_one_page(void *unused) {
    touch(1);
    touches_ended++;
    return unused;
}

static void *churn_with_faults(void *unused) {
    while (!is_over) {
        on_new_thread(touch_one_page, NULL);
    }
    return unused;
}

/* A count that has an ending thread's share twice falls again at the next read. */
static void read_while_threads_end(papigen_set set) {
    OK(papigen_start(set, &error));
    pthread_t churners[3];
    for (size_t i = 0; i < COUNT(churners); i++) {
        churners[i] = spawn(churn_with_faults, NULL);
    }
    int64_t values[2], faults = 0;
    for (; touches_ended < (is_slow() ? 20 : 20000); faults = values[1]) {
        OK(papigen_read(set, values, 2, &error));
        IN_RANGE(values[1], faults, INT64_MAX);
    }
    is_over = true;
    for (size_t i = 0; i < COUNT(churners); i++) {
        pthread_join(churners[i], NULL);
    }
    OK(papigen_stop(set, values, 2, &error));
    IN_RANGE(values[1], touches_ended, INT64_MAX);
}

static void no_count_of_a_process_falls_while_threads_end(void) {
    papigen_set set = SET(CLOCK, FAULTS);
    OK(papigen_attach_process(set, 0, &error));
    read_while_threads_end(set);
}

static void no_inherited_count_falls_while_threads_end(void) {
    papigen_set set = SET(CLOCK, FAULTS);
    OK(papigen_set_inherit(set, true, &error));
    read_while_threads_end(set);
}

enum { CHAINS = 3 };
static atomic_long round_number, live_chains, lifetime_us = 10000;

/* Each thread of a chain starts the next and ends, so one that is missed loses the whole chain. */
static void *relay(void *last_round) {
    long round = round_number;
    if (round != (long)last_round) {
        touch(BRIEF_PAGES);
        touches_ended++;
    }
    usleep((unsigned)lifetime_us);
    if (is_over) {
        live_chains--;
    } else {
        pthread_detach(spawn(relay, (void *)round));
    }
    return NULL;
}

static void threads_that_start_their_successors_are_counted_once(void) {
    for (live_chains = 0; live_chains < CHAINS; live_chains++) {
        pthread_detach(spawn(relay, NULL));
    }
    papigen_set set = process_set(0);
    for (int run = 1; run <= (is_slow() ? 5 : 200); run++) {
        int status = papigen_start(set, &error);
        /* A crowded machine may not keep up with the quickest chains, and must then say so. */
        if (status != PAPI_OK && run > 5) {
            FAILS(status, PAPI_ESYS, "faster than their counters could be opened");
            break;
        }
        OK(status);
        lifetime_us = run < 5 ? 10000 : 200;
        for (round_number = run; touches_ended < run * CHAINS;) {
            usleep(100);
        }
        IN_RANGE(faults_at_stop(set), CHAINS * BRIEF_PAGES,
                 is_sanitized ? INT32_MAX : (CHAINS + 1) * BRIEF_PAGES - 1);
    }
    for (is_over = true; live_chains > 0;) {
        usleep(1000);
    }
}

MAIN(TEST(threads_that_come_and_go_are_counted_once, PLAIN),
     TEST(a_set_that_inherits_starts_on_a_thread_that_forks, PLAIN),
     TEST(a_thread_born_during_the_start_has_all_events_or_none, TWO_CPUS),
     TEST(every_event_starts_on_a_thread_that_keeps_its_cpu, TWO_CPUS),
     TEST(no_count_of_a_process_falls_while_threads_end, PLAIN),
     TEST(no_inherited_count_falls_while_threads_end, PLAIN),
     TEST(threads_that_start_their_successors_are_counted_once, PLAIN))
