/* Prints what libpapi says, with constants by name, so that all builds must print the same for one
 * release. It keeps to the fields that every release has. */
#include <papigen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static papigen_error error;

static void check(int status) {
    if (status != PAPI_OK) {
        puts(error.message);
        exit(1);
    }
}

static void print_categories(unsigned bits) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    for (size_t i = 0; i < count; i++) {
        if (strstr(constants[i].name, "PRESET_BIT_") && bits & constants[i].value) {
            printf(" %s", constants[i].name);
        }
    }
}

static void print_events(const char *start, int modifier, size_t least) {
    int *codes = NULL;
    size_t count = 0;
    check(papigen_enum_event(start, modifier, &codes, &count, &error));
    for (size_t i = 0; i < count; i++) {
        papigen_event_info *info = NULL;
        check(papigen_get_event_info(PAPIGEN_CODE(codes[i]), &info, &error));
        printf("%s|%s|%s|%s|%s|%s|%s|%d|%u", info->symbol, info->short_descr, info->long_descr,
               info->units, info->derived, info->postfix, info->note, info->component_index,
               info->count);
        for (size_t term = 0; term < info->name_count; term++) {
            printf(" %s", info->name[term]);
        }
        print_categories(info->event_type);
        putchar('\n');
        papigen_free(info);
    }
    papigen_free(codes);
    if (count < least) {
        printf("%s with modifier %d gives only %zu events\n", start, modifier, count);
        exit(1);
    }
}

static void print_components(void) {
    int count = 0;
    check(papigen_num_components(&count, &error));
    for (int index = 0; index < count; index++) {
        papigen_component_info *it = NULL;
        check(papigen_get_component_info(index, &it, &error));
        printf("%s|%s|%.127s|%d %d %d %d|%d %d %d %d|%d %d %d %d %d", it->name, it->description,
               it->disabled_reason, it->disabled, it->cmp_idx, it->num_cntrs, it->num_mpx_cntrs,
               it->default_domain, it->available_domains, it->default_granularity,
               it->available_granularities, it->hardware_intr_sig, it->kernel_multiplex, it->attach,
               it->cpu, it->inherit);
        for (size_t i = 0; i < it->pmu_names_count && i < 40; i++) {
            printf(" %s", it->pmu_names[i]);
        }
        putchar('\n');
        papigen_free(it);
    }
}

int main(void) {
    int version = 0;
    check(papigen_get_lib_version(&version, &error));
    printf("%#x\n", (unsigned)version);
    print_components();
    print_events(PAPIGEN_CODE(PAPI_PRESET_MASK), PAPI_ENUM_EVENTS, 108);
    print_events(PAPIGEN_CODE(PAPI_PRESET_MASK), PAPI_PRESET_BIT_BR | PAPI_PRESET_BIT_TLB, 10);
    print_events(PAPIGEN_CODE(PAPI_PRESET_MASK), PAPI_PRESET_ENUM_L2, 10);
    print_events("perf::PERF_COUNT_HW_CACHE_L1D", PAPI_NTV_ENUM_UMASKS, 5);
}
