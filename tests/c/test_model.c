/* Random calls from several threads, checked against a simple model, then raced with no model.
 * PAPIGEN_TEST_SEED chooses another sequence. */
#define _GNU_SOURCE
#include "harness.h"

#include <stdatomic.h>

enum { THREADS = 4, SETS = 5, STEPS = 1500, KINDS = 3, NOBODY = -1 };
/* The first two count touched pages. */
static const char *const names[KINDS] = {FAULTS, "perf::MINOR-FAULTS", CLOCK};

typedef struct model {
    _Atomic papigen_set handle;
    bool is_open;
    int events[KINDS];
    int count;
    int runner;
    long pages;
} model;

static model sets[SETS];
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static unsigned seed;

static int pick(unsigned *state, int choices) {
    return rand_r(state) % choices;
}

static model *running_on(int thread) {
    for (int i = 0; i < SETS; i++) {
        if (sets[i].is_open && sets[i].runner == thread) {
            return &sets[i];
        }
    }
    return NULL;
}

static int place_of(const model *set, int event) {
    for (int i = 0; i < set->count; i++) {
        if (set->events[i] == event) {
            return i;
        }
    }
    return -1;
}

/* Checks a status, and tells whether the call succeeded. */
static bool agrees(const model *set, int status, int expected_if_open) {
    FAILS(status, set->is_open ? expected_if_open : PAPI_ENOEVST, "");
    return status == PAPI_OK;
}

static void edit(model *set, int event, bool adds) {
    int place = place_of(set, event);
    int refusal =
        adds ? (place >= 0 ? PAPI_ECNFLCT : PAPI_OK) : (place < 0 ? PAPI_EINVAL : PAPI_OK);
    int status =
        (adds ? papigen_add_event : papigen_remove_named_event)(set->handle, names[event], &error);
    if (!agrees(set, status, set->runner != NOBODY ? PAPI_EISRUN : refusal)) {
        return;
    }
    if (adds) {
        set->events[set->count++] = event;
    } else {
        memmove(&set->events[place], &set->events[place + 1],
                (size_t)(--set->count - place) * sizeof(int));
    }
}

static void start(model *set, int thread) {
    int expected = running_on(thread) && getenv("PAPIGEN_ENGINE") ? PAPI_EISRUN : PAPI_OK;
    expected = set->runner != NOBODY ? PAPI_EISRUN : set->count == 0 ? PAPI_EINVAL : expected;
    if (agrees(set, papigen_start(set->handle, &error), expected)) {
        set->runner = thread;
        set->pages = 0;
    }
}

enum { READ, ACCUM, STOP, RESET };
static int checked_counts;

static void take(model *set, int thread, int how) {
    int64_t values[KINDS] = {0};
    int (*const calls[])(papigen_set, int64_t *, size_t,
                         papigen_error *) = {papigen_read, papigen_accum, papigen_stop};
    int status = how == RESET ? papigen_reset(set->handle, &error)
                              : calls[how](set->handle, values, KINDS, &error);
    int if_stopped = how == RESET ? PAPI_OK : PAPI_ENOTRUN;
    if (!agrees(set, status,
                set->runner == NOBODY   ? if_stopped
                : set->runner == thread ? PAPI_OK
                                        : PAPI_EINVAL)) {
        return;
    }
    for (int i = 0; i < set->count && how != RESET; i++) {
        if (set->events[i] < 2) {
            /* Other calls on the thread fault too, and a sanitizer's allocator without limit. */
            IN_RANGE(values[i], set->pages, is_sanitized ? INT64_MAX : set->pages + 290);
            checked_counts++;
        }
    }
    set->pages = how == READ ? set->pages : 0;
    set->runner = how == STOP ? NOBODY : set->runner;
}

static void step(int thread) {
    model *own = running_on(thread);
    model *set = own && pick(&seed, 2) ? own : &sets[pick(&seed, SETS)];
    int action = pick(&seed, 24);
    if (action == 0) {
        OK(papigen_close(set->handle, &error));
        set->is_open = false;
    } else if (action < 4 && !set->is_open) {
        *set = (model){.handle = set_of(NULL, 0), .is_open = true, .runner = NOBODY};
    } else if (action < 8) {
        edit(set, pick(&seed, KINDS), action < 7);
    } else if (action < 12) {
        start(set, thread);
    } else if (action < 20) {
        take(set, thread, action % 4);
    } else if (own) {
        touch(300);
        for (int i = 0; i < SETS; i++) {
            sets[i].pages += sets[i].runner == thread ? 300 : 0;
        }
    }
}

static pthread_cond_t turn_passed = PTHREAD_COND_INITIALIZER;
static int whose_turn, steps_taken;

/* The seed also decides whose turn is next, so that a failure repeats. */
static void *follow_model(void *argument) {
    int thread = (int)(intptr_t)argument;
    pthread_mutex_lock(&turn);
    while (steps_taken < THREADS * STEPS) {
        if (whose_turn != thread) {
            pthread_cond_wait(&turn_passed, &turn);
            continue;
        }
        for (int i = pick(&seed, 6); i >= 0; i--, steps_taken++) {
            step(thread);
        }
        whose_turn = pick(&seed, THREADS);
        pthread_cond_broadcast(&turn_passed);
    }
    pthread_mutex_unlock(&turn);
    return NULL;
}

static int race_once(unsigned *state) {
    _Atomic papigen_set *shared = &sets[pick(state, 2)].handle;
    papigen_set set = *shared;
    int64_t values[KINDS] = {0};
    switch (pick(state, 12)) {
    case 0:
        return papigen_close(atomic_exchange(shared, SET(FAULTS)), &error);
    case 1:
        return papigen_add_event(set, names[pick(state, KINDS)], &error);
    case 2:
        return papigen_remove_event(set, names[pick(state, KINDS)], &error);
    case 3:
    case 4:
        return papigen_start(set, &error);
    case 5:
        return papigen_stop(set, values, KINDS, &error);
    case 6:
        return papigen_reset(set, &error);
    case 7:
        return papigen_accum(set, values, 1, &error);
    default:
        return papigen_read(set, values, KINDS, &error);
    }
}

static void *race(void *argument) {
    unsigned state = seed + (unsigned)(intptr_t)argument;
    for (int i = 0; i < 4 * STEPS; i++) {
        int status = race_once(&state);
        if (status != PAPI_OK && status != PAPI_ENOEVST && status != PAPI_EISRUN &&
            status != PAPI_ENOTRUN && status != PAPI_ECNFLCT && status != PAPI_EBUF) {
            FAILS(status, PAPI_EINVAL, "the set");
        }
    }
    return NULL;
}

static void run(void *(*work)(void *)) {
    const char *chosen = getenv("PAPIGEN_TEST_SEED");
    seed = chosen ? (unsigned)strtoul(chosen, NULL, 10) : 1;
    OK(papigen_init(&error));
    size_t descriptors = open_descriptors();
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) {
        threads[i] = spawn(work, (void *)i);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    EQUAL(open_descriptors(), descriptors);
}

static void random_calls_agree_with_the_model(void) {
    run(follow_model);
    CHECK(checked_counts > 100);
}

static void racing_calls_give_only_the_expected_errors(void) {
    run(race);
}

static void libpapis_engine_agrees_with_it_too(void) {
    random_calls_agree_with_the_model();
    racing_calls_give_only_the_expected_errors();
}

MAIN(TEST(libpapis_engine_agrees_with_it_too, LIBPAPI_ENGINE),
     TEST(random_calls_agree_with_the_model, PLAIN),
     TEST(racing_calls_give_only_the_expected_errors, PLAIN))
