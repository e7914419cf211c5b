/* Named regions across threads and forks. */
#define _GNU_SOURCE
#include "recording.h"

#include <malloc.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>

static papigen_recorder recorder;
static atomic_int arrived;
static atomic_bool may_leave;

static void *touch_some(void *pages) {
    touch_in(recorder, "work", *(long *)pages);
    return NULL;
}

static void ended_threads_keep_their_numbers(void) {
    recorder = RECORDER(FAULTS);
    size_t descriptors = open_descriptors();
    long pages[] = {1000, 2000, 6000};
    pthread_t threads[COUNT(pages)];
    for (size_t i = 0; i < COUNT(pages); i++) {
        threads[i] = spawn(touch_some, &pages[i]);
    }
    for (size_t i = 0; i < COUNT(pages); i++) {
        pthread_join(threads[i], NULL);
    }
    EQUAL(open_descriptors(), descriptors);

    papigen_report report;
    papigen_region_total *work;
    size_t count;
    OK(papigen_recorder_report(recorder, &report, &error));
    OK(papigen_recorder_close(recorder, &error));
    OK(papigen_report_totals(report, &work, &count, &error));
    EQUAL(count, 1);
    EQUAL(work->threads.members, 3);
    EQUAL(work->ranks.members, 1);
    ABOUT(work->threads.counts[0].minimum, 1000);
    ABOUT(work->threads.counts[0].mean, 3000);
    ABOUT(work->threads.counts[0].maximum, 6000);
    EQUAL(work->ranks.counts[0].maximum, work->counts[0]);
    papigen_free(work);
}

static void *leave_open(void *unused) {
    FAILS(papigen_recorder_end(recorder, "main", &error), PAPI_ENOTRUN, "the thread that began it");
    BEGIN(recorder, "forgotten");
    touch(500);
    return unused;
}

static void open_and_cut_regions_are_partial(void) {
    recorder = RECORDER(FAULTS);
    BEGIN(recorder, "main");
    on_new_thread(leave_open, NULL);
    ABOUT(total_of(recorder, "forgotten").counts[0], 500);
    CHECK(total_of(recorder, "forgotten").is_partial && total_of(recorder, "main").is_partial);
    EQUAL(total_of(recorder, "main").calls, 0);
    END(recorder, "main");
    CHECK(!total_of(recorder, "main").is_partial);
}

static void *spin_until_closed(void *unused) {
    touch_in(recorder, "spin", 1);
    arrived++;
    while (papigen_recorder_begin(recorder, "spin", &error) == 0) {
        touch(1);
        if (papigen_recorder_end(recorder, "spin", &error) != 0) {
            break;
        }
    }
    EQUAL(error.code, PAPI_ENOEVST);
    while (!may_leave) {
        sched_yield();
    }
    return unused;
}

static void report_reset_and_close_while_threads_count(void) {
    recorder = RECORDER(FAULTS);
    size_t descriptors = open_descriptors();
    pthread_t threads[] = {spawn(spin_until_closed, NULL), spawn(spin_until_closed, NULL)};
    while (arrived < 2) {
        sched_yield();
    }
    for (int round = 1; round <= 3000; round++) {
        total spin = total_of(recorder, "spin");
        /* A torn copy would show a call without its fault. */
        CHECK(spin.counts[0] >= spin.calls);
        if (round % 100 == 0) {
            OK(papigen_recorder_reset(recorder, &error));
        }
    }
    OK(papigen_recorder_close(recorder, &error));
    EQUAL(open_descriptors(), descriptors);
    may_leave = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void count_in_child(void *unused) {
    (void)unused;
    touch_in(recorder, "child", 700);
    END(recorder, "main");
    IN_RANGE(total_of(recorder, "main/child").counts[0], 700, 1200);
    CHECK(total_of(recorder, "main").is_partial);
    IN_RANGE(total_of(recorder, "main").counts[0], 700, 1500);
    EQUAL(total_of(recorder, "before").threads, 0);
    EQUAL(total_of(recorder, "work").threads, 0);
    char thread[32];
    snprintf(thread, sizeof thread, "\"thread\": %d,", (int)getpid());
    CONTAINS(shown(recorder, papigen_report_json), thread);
}

static void a_forked_child_starts_empty(void) {
    recorder = RECORDER(FAULTS);
    on_new_thread(touch_some, &(long){100});
    touch_in(recorder, "before", 100);
    BEGIN(recorder, "main");
    touch(2000);
    in_child(count_in_child, NULL);
    touch(1000);
    END(recorder, "main");
    IN_RANGE(total_of(recorder, "main").counts[0], 3000, 3500);
    CHECK(!total_of(recorder, "main").is_partial);
    EQUAL(total_of(recorder, "main/child").threads, 0);
}

static void cycle_recorders(int cycles) {
    for (int cycle = 0; cycle < cycles; cycle++) {
        recorder = RECORDER(FAULTS);
        touch_in(recorder, "work", 1);
        on_new_thread(touch_some, &(long){1});
        EQUAL(total_of(recorder, "work").calls, 2);
        OK(papigen_recorder_close(recorder, &error));
    }
}

static void closed_recorders_leave_nothing(void) {
    cycle_recorders(20);
    size_t descriptors = open_descriptors();
    cycle_recorders(500);
    EQUAL(open_descriptors(), descriptors);
#if __GLIBC_PREREQ(2, 33)
    size_t before = mallinfo2().uordblks;
    cycle_recorders(500);
    CHECK(mallinfo2().uordblks <= before + 4096);
#endif
}

static void *serve(void *unused) {
    for (int i = 0; i < 300; i++) {
        touch_in(recorder, "request", 1);
    }
    return unused;
}

static void *serve_on_many_threads(void *unused) {
    for (int i = 0; i < 10; i++) {
        on_new_thread(serve, NULL);
    }
    arrived++;
    return unused;
}

/* The descriptors are too few for all threads, so some calls are only timed. */
static void taking_loses_no_call(void) {
    enum { THREADS = 16 };
    recorder = RECORDER(FAULTS, CLOCK);
    rlim_t most = open_descriptors() + 40;
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) == 0);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = spawn(serve_on_many_threads, NULL);
    }
    int64_t calls = 0;
    for (bool is_last = false; !is_last; sched_yield()) {
        is_last = arrived == THREADS;
        papigen_report report;
        papigen_region_total *totals;
        size_t count;
        OK(papigen_recorder_take(recorder, &report, &error));
        OK(papigen_report_totals(report, &totals, &count, &error));
        calls += count ? totals->calls : 0;
        CHECK(!count || totals->counts[0] >= totals->counted_calls);
        papigen_free(totals);
        OK(papigen_report_close(report, &error));
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    EQUAL(calls, THREADS * 10 * 300);
}

static void ended_threads_take_bounded_memory(void) {
    recorder = RECORDER(FAULTS);
    size_t before = 0;
    for (int i = 0; i < 1600; i++) {
        on_new_thread(touch_some, &(long){1});
#if __GLIBC_PREREQ(2, 33)
        before = i == 1100 ? mallinfo2().uordblks : before;
        CHECK(i < 1599 || mallinfo2().uordblks <= before + 4096);
#endif
    }
    EQUAL(total_of(recorder, "work").calls, 1600);
}

MAIN(TEST(taking_loses_no_call, PLAIN), TEST(ended_threads_take_bounded_memory, PLAIN),
     TEST(ended_threads_keep_their_numbers, PLAIN), TEST(open_and_cut_regions_are_partial, PLAIN),
     TEST(report_reset_and_close_while_threads_count, PLAIN),
     TEST(a_forked_child_starts_empty, PLAIN), TEST(closed_recorders_leave_nothing, PLAIN))
