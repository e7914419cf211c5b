/* Facts about the library, the process and devices. */
#define _GNU_SOURCE
#include "harness.h"

static void the_library_describes_itself(void) {
    int number = -1;
    papigen_preload_info *preload = NULL;
    OK(papigen_is_initialized(&number, &error));
    EQUAL(number, PAPI_NOT_INITED);
    OK(papigen_get_lib_version(&number, &error));
    const char *other_release = getenv("PAPIGEN_TEST_RELEASE");
    char release[16];
    snprintf(release, sizeof release, "%d.%d", PAPI_VERSION_MAJOR(number),
             PAPI_VERSION_MINOR(number));
    EQUAL(other_release ? strcmp(release, other_release) == 0 : number >> 16 == PAPI_VERSION >> 16,
          true);
    OK(papigen_is_initialized(&number, &error));
    EQUAL(number, PAPI_LOW_LEVEL_INITED | PAPI_THREAD_LEVEL_INITED);
    OK(papigen_get_max_cpus(&number, &error));
    IN_RANGE(number, 1, sysconf(_SC_NPROCESSORS_CONF));
    OK(papigen_get_clockrate(&number, &error));
    IN_RANGE(number, 0, 100000);
    OK(papigen_get_preload(&preload, &error));
    SAME_TEXT(preload->lib_preload_env, "LD_PRELOAD");
    papigen_free(preload);
}

static void memory_has_its_peak(void) {
    papigen_dyn_mem_info *memory = NULL;
    OK(papigen_get_dmem_info(&memory, &error));
    CHECK(memory->size > 0 && memory->peak >= memory->size && memory->pte > 0);
    papigen_free(memory);
}

static void a_set_describes_itself(void) {
    papigen_set set = set_of(NULL, 0);
    int number = -1;
    int *codes = NULL;
    size_t count = 0;
    FAILS(papigen_get_eventset_component(set, &number, &error), PAPI_ENOCMP, "no component");
    FAILS(papigen_assign_eventset_component(set, -1, &error), PAPI_ENOCMP, "no component -1");
    OK(papigen_add_events(set, (const char *[]){CLOCK, FAULTS}, 2, &error));
    OK(papigen_get_eventset_component(set, &number, &error));
    EQUAL(number, 0);
    OK(papigen_list_events(set, &codes, &count, &error));
    OK(papigen_event_name_to_code(FAULTS, &number, &error));
    CHECK(count == 2 && codes[1] == number);
    papigen_free(codes);
    OK(papigen_start(set, &error));
    OK(papigen_state(set, &number, &error));
    EQUAL(number, PAPI_RUNNING);
}

/* Tries every attribute on every type, with indexes in and out of range. */
static void device_queries_never_crash(void) {
    int *types = NULL;
    size_t type_count = 0;
    int component = 0;
    if (papigen_get_component_index("sysdetect", &component, NULL) == PAPI_ENOCMP) {
        CHECK(papigen_enum_dev_type(0, &types, &type_count, &error) == PAPI_ENOSUPP);
        skip_because("this PAPI has no sysdetect component");
    }
    OK(papigen_enum_dev_type(0, &types, &type_count, &error));
    EQUAL(type_count, 1);
    papigen_free(types);
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    const int indexes[] = {-1, 0, 1 << 20};
    int answers = 0;
    for (size_t i = 0; i < count * 5 * COUNT(indexes); i++) {
        const papigen_constant *attribute = &constants[i % count];
        int type = (int)(i / count % 5) - 1;
        int index = indexes[i / count / 5];
        papigen_device_value *value = NULL;
        if (strcmp(attribute->group, "DeviceTypeAttribute") == 0) {
            papigen_get_dev_type_attr(type, (int)attribute->value, &value, &error);
        } else if (strcmp(attribute->group, "DeviceAttribute") == 0) {
            papigen_get_dev_attr(type, index, (int)attribute->value, &value, &error);
            CHECK(!value || index == 0);
        }
        if (value) {
            CHECK(value->is_text == (strstr(attribute->name, "CHAR_") != NULL));
            if (strstr(attribute->name, "CPU_UINT_THREAD_COUNT")) {
                IN_RANGE(value->number, 1, 4 * sysconf(_SC_NPROCESSORS_CONF));
            }
            answers++;
        }
        papigen_free(value);
    }
    CHECK(answers > 30);
}

MAIN(TEST(the_library_describes_itself, PLAIN), TEST(memory_has_its_peak, PLAIN),
     TEST(a_set_describes_itself, PLAIN), TEST(device_queries_never_crash, PLAIN))
