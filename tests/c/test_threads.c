/* Threads, lifetimes and leaks. */
#define _GNU_SOURCE
#include "harness.h"

#include <malloc.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 8 };
static pthread_barrier_t together;

static void on_all_threads(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = spawn(work, NULL);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void *count_with_sleeps(void *unused) {
    pthread_barrier_wait(&together);
    for (int run = 0; run < 200; run++) {
        papigen_set set = SET(FAULTS);
        usleep(50);
        OK(papigen_start(set, &error));
        touch(20);
        usleep(50);
        touch(20);
        ABOUT(stop_one(set), 40);
        OK(papigen_close(set, &error));
    }
    return unused;
}

static void threads_initialise_at_once_and_count_apart(void) {
    on_all_threads(count_with_sleeps);
}

static void *ask_about_everything(void *unused) {
    pthread_barrier_wait(&together);
    for (int round = 0; round < (is_slow() ? 5 : 60); round++) {
        int *codes = NULL;
        size_t count = 0;
        OK(papigen_enum_event(PAPIGEN_CODE(PAPI_NATIVE_MASK), PAPI_ENUM_EVENTS, &codes, &count,
                              &error));
        for (size_t i = 0; i < count; i += 7) {
            papigen_event_info *info = NULL;
            OK(papigen_get_event_info(PAPIGEN_CODE(codes[i]), &info, &error));
            EQUAL(info->event_code, codes[i]);
            papigen_free(info);
        }
        papigen_free(codes);
        papigen_shared_lib_info *libraries = NULL;
        OK(papigen_get_shared_lib_info(&libraries, &error));
        CHECK(libraries->map_count > 0);
        papigen_free(libraries);
    }
    return unused;
}

static void threads_enumerate_and_describe_at_once(void) {
    on_all_threads(ask_about_everything);
}

static atomic_bool is_reading;

static void *read_until_closed(void *argument) {
    papigen_set set = *(papigen_set *)argument;
    int64_t value = 0;
    OK(papigen_start(set, &error));
    is_reading = true;
    int status = PAPI_OK;
    while (status == PAPI_OK) {
        status = papigen_read(set, &value, 1, &error);
    }
    FAILS(status, PAPI_ENOEVST, "closed");
    ABOUT(count_touching(set = SET(FAULTS), 100), 100);
    OK(papigen_close(set, &error));
    return NULL;
}

static void closing_is_safe_while_another_thread_reads(void) {
    OK(papigen_init(&error));
    size_t before = open_descriptors();
    for (int round = 0; round < 100; round++) {
        papigen_set set = SET(CLOCK);
        is_reading = false;
        pthread_t reader = spawn(read_until_closed, &set);
        while (!is_reading) {
            sched_yield();
        }
        OK(papigen_close(set, &error));
        pthread_join(reader, NULL);
    }
    EQUAL(open_descriptors(), before);
}

static atomic_long reads;

static void *count_reads(void *set) {
    int64_t value = 0;
    OK(papigen_start(*(papigen_set *)set, &error));
    while (papigen_read(*(papigen_set *)set, &value, 1, NULL) == PAPI_OK) {
        reads++;
    }
    return NULL;
}

/* The reader may also run before the close has begun, so a few rounds may see more. */
static void closing_waits_for_one_read_at_most(void) {
    enum { ROUNDS = 20 };
    int prompt_rounds = 0;
    move_to(sched_getcpu());
    for (int round = 0; round < ROUNDS; round++) {
        papigen_set set = SET(CLOCK);
        reads = 0;
        pthread_t reader = spawn(count_reads, &set);
        while (reads < 100) {
            usleep(1000);
        }
        long before = reads;
        OK(papigen_close(set, &error));
        pthread_join(reader, NULL);
        prompt_rounds += reads - before <= 1;
    }
    IN_RANGE(prompt_rounds, ROUNDS - 5, ROUNDS);
}

static void *leave_a_set_running(void *set) {
    OK(papigen_start(*(papigen_set *)set, &error));
    return NULL;
}

static size_t count_known_threads(void) {
    uint64_t *threads = NULL;
    size_t count = 0;
    OK(papigen_list_threads(&threads, &count, &error));
    papigen_free(threads);
    return count;
}

static void churn(papigen_set shared, int scale) {
    for (int i = 0; i < 10 * scale; i++) {
        OK(papigen_close(SET(FAULTS), &error));
    }
    for (int i = 0; i < scale; i++) {
        on_new_thread(leave_a_set_running, &shared);
    }
    OK(papigen_start(shared, &error));
    for (int64_t i = 0, value = 0; i < 1000 * scale; i++) {
        OK(papigen_read(shared, &value, 1, &error));
    }
    stop_one(shared);
}

static void memory_and_descriptors_stay_flat(void) {
    papigen_set shared = SET(FAULTS);
    churn(shared, 10);
    size_t descriptors = open_descriptors();
    size_t memory = mallinfo2().uordblks;
    churn(shared, is_slow() ? 100 : 1000);
    EQUAL(open_descriptors(), descriptors);
    EQUAL(count_known_threads(), 1);
    CHECK(mallinfo2().uordblks < memory + 16384);
}

static void *initialise(void *unused) {
    OK(papigen_init(&error));
    return unused;
}

static void the_thread_that_initialised_may_end(void) {
    on_new_thread(initialise, NULL);
    ABOUT(count_touching(SET(FAULTS), 1000), 1000);
    EQUAL(count_known_threads(), 1);
}

static long guarded;

static void *add_under_lock(void *unused) {
    for (int i = 0; i < 200; i++) {
        OK(papigen_lock(PAPI_USR1_LOCK, &error));
        long seen = guarded;
        usleep(i == 0);
        guarded = seen + 1;
        OK(papigen_unlock(PAPI_USR1_LOCK, &error));
    }
    return unused;
}

static void *end_holding_a_lock(void *unused) {
    FAILS(papigen_unlock(PAPI_USR1_LOCK, &error), PAPI_EINVAL, "does not hold");
    OK(papigen_lock(PAPI_USR2_LOCK, &error));
    return unused;
}

static void user_locks_exclude_and_never_hang(void) {
    on_all_threads(add_under_lock);
    EQUAL(guarded, THREADS * 200);
    FAILS(papigen_lock(PAPI_NUM_LOCK, &error), PAPI_EINVAL, "lock");
    OK(papigen_lock(PAPI_USR1_LOCK, &error));
    FAILS(papigen_lock(PAPI_USR1_LOCK, &error), PAPI_EINVAL, "already holds");
    on_new_thread(end_holding_a_lock, NULL);
    OK(papigen_lock(PAPI_USR2_LOCK, &error));
    OK(papigen_unlock(PAPI_USR2_LOCK, &error));
    OK(papigen_unlock(PAPI_USR1_LOCK, &error));
}

MAIN(TEST(threads_initialise_at_once_and_count_apart, PLAIN),
     TEST(threads_enumerate_and_describe_at_once, PLAIN),
     TEST(closing_is_safe_while_another_thread_reads, PLAIN),
     TEST(closing_waits_for_one_read_at_most, PLAIN), TEST(memory_and_descriptors_stay_flat, PLAIN),
     TEST(the_thread_that_initialised_may_end, PLAIN),
     TEST(user_locks_exclude_and_never_hang, PLAIN))
