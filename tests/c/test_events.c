/* Names, codes, listings and software-defined events. */
#define _GNU_SOURCE
#include "harness.h"

#define COUNTED "sde:::papigen::COUNT"
#define LEVEL "sde:::papigen::LEVEL"

static void is_called(const char *typed, const char *expected) {
    char *name = NULL;
    OK(papigen_event_code_to_name(typed, &name, &error));
    SAME_TEXT(name, expected);
    papigen_free(name);
}

static void names_and_codes_in_every_form(void) {
    char text[32];
    is_called("tot_cyc", "PAPI_TOT_CYC");
    is_called(" papi_tot_cyc\n", "PAPI_TOT_CYC");
    is_called(PAPIGEN_CODE(PAPI_TOT_CYC), "PAPI_TOT_CYC");
    snprintf(text, sizeof text, "%d", PAPI_TOT_CYC);
    is_called(text, "PAPI_TOT_CYC");
    snprintf(text, sizeof text, "%u", (unsigned)PAPI_TOT_CYC);
    is_called(text, "PAPI_TOT_CYC");
    is_called("Page-Faults", FAULTS);
    is_called("perf_event:::perf::page-faults", FAULTS);
    is_called("faults:U", "perf::FAULTS:u=1");
    int code = 0;
    OK(papigen_event_name_to_code("page-faults", &code, &error));
    is_called(PAPIGEN_CODE(code), FAULTS);
}

static void what_no_event_can_be_is_refused(void) {
    const char *const codes[] = {
        "0", "-1", "7", "0x8000ffff", "0xc0000000", "0x7fffffff", "99999999999999999999"};
    for (size_t i = 0; i < COUNT(codes); i++) {
        FAILS(papigen_query_event(codes[i], &error), PAPI_ENOEVNT, "no event has that code");
    }
    static char name[9000];
    FAILS(papigen_query_event(memset(name, 'x', 1023), &error), PAPI_ENOEVNT, "no event has");
    FAILS(papigen_query_event(memset(name, ':', 1023), &error), PAPI_ENOCMP, "component");
    FAILS(papigen_query_event(memset(name, 'x', 8999), &error), PAPI_EINVAL, "too long");
    FAILS(papigen_query_event("0x18000003b", &error), PAPI_ENOEVNT, "0x18000003b");
    FAILS(papigen_query_event("faults.period=5", &error), PAPI_EINVAL, "kill");
    FAILS(papigen_query_named_event(FAULTS "," CLOCK, &error), PAPI_EINVAL, "comma");
    for (int attempt = 0; attempt < 3; attempt++) {
        FAILS(papigen_query_event("faults:bogus", &error), PAPI_ENOEVNT, "does not take");
    }
}

static int *enumerate(int mask, int modifier, size_t *count) {
    int *codes = NULL;
    OK(papigen_enum_cmp_event(PAPIGEN_CODE(mask), modifier, 0, &codes, count, &error));
    return codes;
}

static size_t count_of(int mask, int modifier) {
    size_t count = 0;
    papigen_free(enumerate(mask, modifier, &count));
    return count;
}

static void events_survive_enumeration(void) {
    int before = 0;
    int after = 0;
    papigen_set set = SET(FAULTS);
    OK(papigen_event_name_to_code(FAULTS, &before, &error));
    size_t count = count_of(PAPI_NATIVE_MASK, PAPI_ENUM_EVENTS);
    OK(papigen_event_name_to_code(FAULTS, &after, &error));
    EQUAL(after, before);
    ABOUT(count_touching(SET(PAPIGEN_CODE(before)), 1000), 1000);
    ABOUT(count_touching(set, 1000), 1000);
    EQUAL(count_of(PAPI_NATIVE_MASK, PAPI_ENUM_EVENTS), count);
}

static void presets_are_filtered_by_category(void) {
    size_t all = count_of(PAPI_PRESET_MASK, PAPI_ENUM_EVENTS);
    size_t branches = count_of(PAPI_PRESET_MASK, PAPI_PRESET_BIT_BR);
    CHECK(all >= 108);
    EQUAL(count_of(PAPI_PRESET_MASK, PAPI_ENUM_FIRST), 1);
    IN_RANGE(branches, 5, 20);
    EQUAL(count_of(PAPI_PRESET_MASK, PAPI_PRESET_ENUM_BR), branches);
    CHECK(count_of(PAPI_PRESET_MASK, PAPI_PRESET_BIT_BR | PAPI_PRESET_BIT_TLB) > branches);
    EQUAL(count_of(PAPI_PRESET_MASK, PAPI_PRESET_ENUM_AVAIL | PAPI_PRESET_BIT_FP), 2);
    size_t generic_branches = !has_pmu() || pmu_lacks_branches() ? 0 : 2;
    EQUAL(count_of(PAPI_PRESET_MASK, PAPI_PRESET_ENUM_AVAIL), 4 + generic_branches);
    EQUAL(count_of(PAPI_PRESET_MASK, PAPI_PRESET_ENUM_AVAIL | PAPI_PRESET_BIT_BR),
          generic_branches);
}

static void a_listing_has_only_what_counts_unless_asked(void) {
    papigen_event_summary *rows = NULL;
    size_t count = 0;
    size_t counting = 0;
    OK(papigen_events("", true, &rows, &count, &error));
    for (size_t i = 0; i < count; i++) {
        bool counts = false;
        OK(papigen_counts_here(rows[i].name, &counts, &error));
        CHECK(counts == rows[i].counts_here && counts == !rows[i].reason[0]);
        counting += counts;
    }
    papigen_free(rows);
    CHECK(counting > 0 && counting < count);
    OK(papigen_events("", false, &rows, &count, &error));
    EQUAL(count, counting);
    papigen_free(rows);
    OK(papigen_events("*::page-f?ults", false, &rows, &count, &error));
    EQUAL(count, 1);
    SAME_TEXT(rows[0].name, FAULTS);
    SAME_TEXT(rows[0].component, "perf_event");
    papigen_free(rows);
}

static void (*add_to_count)(long long);
static void (*set_level)(double);

static void define_events(void) {
    void *library = support_library("sde_events");
    int (*is_available)(void) = NULL;
    int component = 0;
    find_function(library, "sde_events_available", (void *)&is_available);
    find_function(library, "sde_events_add", (void *)&add_to_count);
    find_function(library, "sde_events_set_level", (void *)&set_level);
    if (!is_available() || papigen_get_component_index("sde", &component, NULL) == PAPI_ENOCMP) {
        skip_because("this PAPI has no software-defined events");
    }
}

static void software_defined_events_count(void) {
    define_events();
    papigen_set set = SET("SDE:::Papigen::count");
    papigen_set faults = SET(FAULTS);
    int64_t value = 1000;
    FAILS(papigen_add_event(set, "sde:::papigen::CUONT", &error), PAPI_ENOEVNT, COUNTED);
    FAILS(papigen_add_event(set, FAULTS, &error), PAPI_EINVAL, "one set for each component");
    add_to_count(3);
    OK(papigen_start(set, &error));
    ABOUT(count_touching(faults, 100), 100);
    add_to_count(42);
    OK(papigen_read(set, &value, 1, &error));
    EQUAL(value, 42);
    OK(papigen_write(set, (int64_t[]){1000}, 1, &error));
    IN_RANGE(stop_one(set), 900, 1100);
}

static void floating_point_events_are_not_read_as_integers(void) {
    define_events();
    papigen_set set = SET(COUNTED, LEVEL);
    bool *is_float = NULL;
    double *values = NULL;
    size_t count = 0;
    int64_t integers[2];
    OK(papigen_float_events(set, &is_float, &count, &error));
    CHECK(count == 2 && !is_float[0] && is_float[1]);
    papigen_free(is_float);
    OK(papigen_start(set, &error));
    add_to_count(7);
    set_level(2.5);
    FAILS(papigen_read(set, integers, 2, &error), PAPI_EINVAL, LEVEL);
    OK(papigen_read_floats(set, &values, &count, &error));
    CHECK(values[0] == 7 && values[1] == 2.5);
    papigen_free(values);
    set_level(-0.25);
    OK(papigen_stop_floats(set, &values, &count, &error));
    CHECK(values[1] == -0.25);
    papigen_free(values);
}

MAIN(TEST(names_and_codes_in_every_form, PLAIN), TEST(what_no_event_can_be_is_refused, PLAIN),
     TEST(events_survive_enumeration, PLAIN),
     TEST(presets_are_filtered_by_category, SOFTWARE_PRESETS),
     TEST(a_listing_has_only_what_counts_unless_asked, PLAIN),
     TEST(software_defined_events_count, PLAIN),
     TEST(floating_point_events_are_not_read_as_integers, PLAIN))
