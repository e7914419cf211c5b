/* Names as people type them, and the events that they define. */
#define _GNU_SOURCE
#include "harness.h"

#include <malloc.h>

static const char *name_of(const char *typed) {
    static char kept[256];
    char *name = NULL;
    OK(papigen_event_code_to_name(typed, &name, &error));
    snprintf(kept, sizeof kept, "%s", name);
    papigen_free(name);
    return kept;
}

static void qualifiers_and_masks_are_taken_as_perf_takes_them(void) {
    SAME_TEXT(name_of("page-faults:uk"), FAULTS ":u=1:k=1");
    SAME_TEXT(name_of("page-faults:KU"), FAULTS ":k=1:u=1");
    SAME_TEXT(name_of("perf::perf_count_hw_cache_l1d:read:Miss"),
              "perf::PERF_COUNT_HW_CACHE_L1D:READ:MISS");
    FAILS(papigen_query_event("perf_count_hw_cache_l1d:reed", &error), PAPI_ENOEVNT, ":reed");
    FAILS(papigen_query_event("PAPI_TOT_CYC:u", &error), PAPI_ENOEVNT, "does not take");
    FAILS(papigen_query_event("tot_cyc:a:b:c", &error), PAPI_ENOEVNT, "does not take");
    FAILS(papigen_query_event("PAPI_TOT_CYX", &error), PAPI_ENOEVNT, "PAPI_TOT_CYC");
}

/* The file is gone again once PAPI has started. */
static int start_with(const char *variable, const char *text) {
    char path[] = "/tmp/papigen-events-XXXXXX";
    int file = mkstemp(path);
    EQUAL(write(file, text, strlen(text)), strlen(text));
    close(file);
    setenv(variable, path, 1);
    int status = papigen_init(&error);
    unlink(path);
    return status;
}

static void define(const char *text) {
    OK(start_with("PAPI_USER_EVENTS_FILE", text));
}

static void user_events_are_listed_and_computed_from_left_to_right(void) {
    define("\xef\xbb\xbf# as a spreadsheet saves it,,\r\n\r\n"
           "cpu, perf,,\r\n"
           "event, Thrice, derived_infix, N0 * 5 - N0 - N0, page-faults, LDESC, \"a, b\"\r\n"
           "EVENT,FAULTS,DERIVED_ADD,thrice,perf::MINOR-FAULTS\r\n"
           "CPU,another\r\nEVENT,THRICE,NOT_DERIVED,perf::TASK-CLOCK");
    papigen_set set = SET("thrice", "faults", FAULTS, "minor-faults");
    int64_t counts[4];
    OK(papigen_start(set, &error));
    touch(100);
    OK(papigen_stop(set, counts, COUNT(counts), &error));
    ABOUT(counts[2], 100);
    EQUAL(counts[0], 3 * counts[2]);
    EQUAL(counts[1], 3 * counts[2] + counts[3]);
    papigen_event_summary *rows = NULL;
    size_t count = 0;
    OK(papigen_events("thrice", false, &rows, &count, &error));
    EQUAL(count, 1);
    SAME_TEXT(rows->description, "a, b");
    papigen_free(rows);
    FAILS(papigen_query_event("thrise", &error), PAPI_ENOEVNT, "Did you mean THRICE");
    FAILS(papigen_query_event("thrice:u", &error), PAPI_ENOEVNT, "does not take");
}

static void libpapi_never_computes_a_formula_that_it_misreads(void) {
    define("CPU,perf\nEVENT,LESS,DERIVED_INFIX,N0*5-N0-N0," FAULTS "\n");
    setenv("PAPI_EVENTS", "LESS", 1);
    FAILS(papigen_hl_region_begin("work", &error), PAPI_ENOSUPP, "its formula");
}

static void a_faulty_definition_harms_only_itself(void) {
    define("EVENT,OPEN,DERIVED_INFIX,N0)+(," FAULTS "\n"
           "EVENT,BEYOND,DERIVED_POSTFIX,N0|N7|+|," FAULTS "\n"
           "EVENT,SAMPLED,NOT_DERIVED," FAULTS ":period=10\n"
           "EVENT,ITSELF,DERIVED_ADD,ITSELF,ITSELF\n"
           "EVENT,NOWHERE,NOT_DERIVED,context-switches:k=0\n"
           "EVENT,SOUND,NOT_DERIVED," FAULTS "\n"
           "CPU,another\nEVENT,ELSEWHERE,NOT_DERIVED," FAULTS "\n"
           "EVENT;SEMICOLONS;NOT_DERIVED;" FAULTS "\n");
    FAILS(papigen_query_event("OPEN", &error), PAPI_ENOEVNT, "line 1 of");
    FAILS(papigen_query_event("BEYOND", &error), PAPI_ENOEVNT, "its formula must");
    FAILS(papigen_query_event("SAMPLED", &error), PAPI_ENOEVNT, "period");
    FAILS(papigen_query_event("ITSELF", &error), PAPI_ENOEVNT, "line 4 of");
    FAILS(papigen_query_event("NOWHERE", &error), PAPI_EINVAL, "always 0");
    FAILS(papigen_query_event("ELSEWHERE", &error), PAPI_ENOEVNT, "only for other CPUs");
    FAILS(papigen_query_event("SEMICOLONS", &error), PAPI_ENOEVNT, "line 9 of");
    ABOUT(count_touching(SET("SOUND"), 100), 100);
    CONTAINS(doctor(), "line 2 is faulty");
}

static void a_missing_file_is_named_and_the_rest_still_counts(void) {
    ABOUT(count_touching(SET(FAULTS), 100), 100);
    FAILS(papigen_query_event("MINE", &error), PAPI_ENOEVNT, "absent.csv, but there is no such");
    CONTAINS(doctor(), "PAPI_USER_EVENTS_FILE is absent.csv, but");
}

static void a_faulty_or_huge_table_of_presets_is_an_error(void) {
    static char lines[60000];
    FAILS(start_with("PAPI_CSV_EVENT_FILE", "CPU,perf\nPRESET,PAPI_TOT_CYC,DERIVED," CLOCK "\n"),
          PAPI_EINVAL, "line 2 of");
    memset(lines, '\n', sizeof lines - 1);
    FAILS(start_with("PAPI_CSV_EVENT_FILE", lines), PAPI_EINVAL, "limit of 50,000 lines");
    setenv("PAPI_CSV_EVENT_FILE", "/dev/zero", 1);
    FAILS(papigen_init(&error), PAPI_EINVAL, "not a regular file");
}

static int modifier_named(const char *name) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    for (size_t i = 0; i < count; i++) {
        if (constants[i].defined && strcmp(constants[i].name, name) == 0) {
            return (int)constants[i].value;
        }
    }
    skip_because("the build's header is older than 7.2, and lacks the modifier");
}

static size_t count_presets(int modifier) {
    int *codes = NULL;
    size_t count = 0;
    OK(papigen_enum_event(PAPIGEN_CODE(PAPI_PRESET_MASK), modifier, &codes, &count, &error));
    papigen_free(codes);
    return count;
}

static void the_cpu_modifiers_are_no_categories(void) {
    int version = 0;
    OK(papigen_get_lib_version(&version, &error));
    if (version < PAPI_VERSION_NUMBER(7, 2, 0, 0)) {
        skip_because("this PAPI is older than 7.2, and lacks the modifier");
    }
    IN_RANGE(count_presets(modifier_named("PAPI_PRESET_ENUM_CPU")), 108, PAPI_MAX_PRESET_EVENTS);
    IN_RANGE(count_presets(modifier_named("PAPI_PRESET_ENUM_CPU_AVAIL")), 4, 20);
    IN_RANGE(count_presets(modifier_named("PAPI_PRESET_ENUM_FIRST_COMP")), 0, 1);
}

static void look_around(void) {
    papigen_event_summary *events = NULL;
    size_t count = 0;
    FAILS(papigen_query_event("page-falts", &error), PAPI_ENOEVNT, "Did you mean");
    FAILS(papigen_query_event("perf_count_hw_cache_l1d:reed", &error), PAPI_ENOEVNT, "reed");
    OK(papigen_events("*", true, &events, &count, &error));
    papigen_free(events);
    doctor();
}

static void looking_again_leaks_nothing(void) {
    if (is_slow()) {
        skip_because("a sanitizer has a heap of its own, and the emulator takes too long");
    }
    look_around();
    look_around();
    size_t before = mallinfo2().uordblks;
    for (int round = 0; round < 3; round++) {
        look_around();
    }
    IN_RANGE(mallinfo2().uordblks, 0, (int64_t)before + 200);
}

/* Software-defined events stand in for a GPU's, with their component marked as not yet started. */
static void a_typo_asks_nothing_of_a_sleeping_component(void) {
    support_library("sde_events");
    int index = 0;
    if (papigen_query_event("sde:::papigen::COUNT", &error) != PAPI_OK) {
        skip_because(error.message);
    }
    FAILS(papigen_query_event("COUNTT", &error), PAPI_ENOEVNT, "sde:::papigen::COUNT");
#if defined(PAPI_EDELAY_INIT) && PAPIGEN_USE_PAPI_H
    PAPI_component_info_t *(*component)(int) = NULL;
    find_function(raw_libpapi(), "PAPI_get_component_info", (void *)&component);
    OK(papigen_get_component_index("sde", &index, &error));
    component(index)->disabled = PAPI_EDELAY_INIT;
    EQUAL(papigen_query_event("COUNTT", &error), PAPI_ENOEVNT);
    CHECK(!strstr(error.message, "sde:::"));
#endif
    (void)index;
}

MAIN(TEST(qualifiers_and_masks_are_taken_as_perf_takes_them, PLAIN),
     TEST(user_events_are_listed_and_computed_from_left_to_right, PLAIN),
     TEST(libpapi_never_computes_a_formula_that_it_misreads, GENERIC_CPU),
     TEST(a_faulty_definition_harms_only_itself, PLAIN),
     TEST(a_missing_file_is_named_and_the_rest_still_counts, "PAPI_USER_EVENTS_FILE=absent.csv"),
     TEST(a_faulty_or_huge_table_of_presets_is_an_error, PLAIN),
     TEST(the_cpu_modifiers_are_no_categories, SOFTWARE_PRESETS),
     TEST(looking_again_leaks_nothing, GENERIC_CPU, "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"),
     TEST(a_typo_asks_nothing_of_a_sleeping_component, PLAIN))
