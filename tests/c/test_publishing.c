/* Counts and levels that the program publishes. */
#include "harness.h"

#define EVENT "sde:::solver::iterations"

static papigen_counter counter;
static int (*tool_start)(const char *);
static long long (*tool_stop)(void);

/* The other tool initialises PAPI, unless the core has. */
static void need_other_tool(void) {
    int (*has_sde)(void);
    void *tool = support_library("other_tool");
    find_function(tool, "other_tool_has_sde", (void *)&has_sde);
    find_function(tool, "other_tool_start", (void *)&tool_start);
    find_function(tool, "other_tool_stop", (void *)&tool_stop);
    if (!has_sde()) {
        skip_because("this PAPI has no sde component or no libsde");
    }
}

static void *add_many(void *unused) {
    papigen_counter own;
    OK(papigen_publish("solver", "iterations", &own, &error));
    for (int i = 0; i < 10000; i++) {
        OK(papigen_counter_add(own, 3, &error));
    }
    return unused;
}

/* More than a count has stripes, so that some share one. */
static void add_on_forty_threads(void) {
    pthread_t threads[40];
    for (size_t i = 0; i < COUNT(threads); i++) {
        threads[i] = spawn(add_many, NULL);
    }
    for (size_t i = 0; i < COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
    }
}

static void publishing_leaves_initialising_to_the_host(void) {
    int level = -1;
    OK(papigen_publish("solver", "iterations", &counter, &error));
    OK(papigen_counter_add(counter, 99, &error));
    OK(papigen_is_initialized(&level, &error));
    EQUAL(level, PAPI_NOT_INITED);
    need_other_tool();
    EQUAL(tool_start(EVENT), PAPI_OK);
    add_on_forty_threads();
    EQUAL(tool_stop(), 1200000);
}

static void *count_five(void *unused) {
    papigen_set set = SET(EVENT);
    OK(papigen_start(set, &error));
    OK(papigen_counter_add(counter, 5, &error));
    EQUAL(stop_one(set), 5);
    OK(papigen_close(set, &error));
    return unused;
}

static void count_five_in_child(void *unused) {
    count_five(unused);
}

static void a_tool_may_ask_first_and_our_sets_do_not_zero_it(void) {
    OK(papigen_init(&error));
    need_other_tool();
    EQUAL(tool_start(EVENT), PAPI_OK);
    OK(papigen_publish("solver", "iterations", &counter, &error));
    OK(papigen_counter_add(counter, 100, &error));
    on_new_thread(count_five, NULL);
    EQUAL(tool_stop(), 105);
    in_child(count_five_in_child, NULL);
}

static void a_tool_that_initialised_papi_first_is_named(void) {
    raw_libpapi();
    need_other_tool();
    OK(papigen_publish("solver", "iterations", &counter, &error));
    FAILS(papigen_query_event(EVENT, &error), PAPI_ENOCMP, "before libsde was loaded");
}

static void a_name_that_other_code_has_is_refused(void) {
    support_library("sde_events");
    OK(papigen_init(&error));
    need_other_tool();
    for (int attempt = 0; attempt < 2; attempt++) {
        FAILS(papigen_publish("papigen", "COUNT", &counter, &error), PAPI_ECNFLCT, "other code");
    }
}

static void misuse_is_refused(void) {
    char long_name[200] = {0};
    memset(long_name, 'n', sizeof long_name - 1);
    FAILS(papigen_publish("a::b", "c", &counter, &error), PAPI_EINVAL, "\"a::b\" is not a name");
    FAILS(papigen_publish("a", "", &counter, &error), PAPI_EINVAL, "is not a name");
    FAILS(papigen_publish("a", long_name, &counter, &error), PAPI_EINVAL, "too long");
    FAILS(papigen_publish("a", NULL, &counter, &error), PAPI_EINVAL, "name");
    FAILS(papigen_counter_add(0, 1, &error), PAPI_EINVAL, "not a published counter");
    OK(papigen_publish("a", "b", &counter, &error));
    FAILS(papigen_publish_level("a", "b", &counter, &error), PAPI_ECNFLCT, "as a count");
    FAILS(papigen_publish("a", "B", &counter, &error), PAPI_ECNFLCT, "sde:::a::b is already");
    FAILS(papigen_counter_add(counter, -1, &error), PAPI_EINVAL, "cannot fall");
    FAILS(papigen_counter_set(counter, 1, &error), PAPI_EINVAL, "cannot be set");
    OK(papigen_counter_close(counter, &error));
}

MAIN(TEST(publishing_leaves_initialising_to_the_host, PLAIN),
     TEST(a_tool_may_ask_first_and_our_sets_do_not_zero_it, PLAIN),
     TEST(a_tool_that_initialised_papi_first_is_named, PLAIN),
     TEST(a_name_that_other_code_has_is_refused, PLAIN), TEST(misuse_is_refused, PLAIN))
