/* Facts about the loaded libpapi and the process. */
#include "base/text.h"
#include "libpapi/generated/shim.h"
#include "libpapi/loader.h"
#include "libpapi/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int papigen_is_initialized(int *level, papigen_error *error) {
    const char *call = "is_initialized";
    PG_REQUIRE(level);
    pg_lock();
    *level = pg_load(call, NULL) == PAPI_OK ? pg_papi.PAPI_is_initialized() : PAPI_NOT_INITED;
    pg_leave();
    return PAPI_OK;
}

static int get_number(int option, int *number, const char *call, papigen_error *error) {
    PG_REQUIRE(number);
    int value = pg_papi.PAPI_get_opt(option, NULL);
    if (value < 0) {
        return pg_fail_status(error, value, call);
    }
    *number = value;
    return PAPI_OK;
}

int papigen_get_lib_version(int *version, papigen_error *error) {
    const char *call = "get_lib_version";
    PG_RETURN_ENTERED(get_number(PAPI_LIB_VERSION, version, call, error));
}

int papigen_get_clockrate(int *mhz, papigen_error *error) {
    const char *call = "get_clockrate";
    PG_RETURN_ENTERED(get_number(PAPI_CLOCKRATE, mhz, call, error));
}

int papigen_get_max_cpus(int *cpus, papigen_error *error) {
    const char *call = "get_max_cpus";
    PG_RETURN_ENTERED(get_number(PAPI_MAX_CPUS, cpus, call, error));
}

static int get_preload(papigen_preload_info **info, const char *call, papigen_error *error) {
    PAPI_option_t option;
    int status = pg_papi.PAPI_get_opt(PAPI_PRELOAD, &option);
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    papigen_preload_info *copy = pg_result_new(1, sizeof *copy);
    if (copy) {
        pg_copy_preload_info(copy, copy, &option.preload);
    }
    return pg_give_record(copy, info, call, error);
}

int papigen_get_preload(papigen_preload_info **info, papigen_error *error) {
    const char *call = "get_preload";
    PG_REQUIRE(info);
    PG_RETURN_ENTERED(get_preload(info, call, error));
}

static int list_threads(uint64_t **threads, size_t *threads_count, const char *call,
                        papigen_error *error) {
    int count = 0;
    pg_papi.PAPI_list_threads(NULL, &count);
    unsigned long *identifiers = calloc((size_t)count + 1, sizeof *identifiers);
    uint64_t *list = identifiers ? pg_result_new((size_t)count, sizeof *list) : NULL;
    if (list) {
        pg_papi.PAPI_list_threads(identifiers, &count);
        for (int i = 0; i < count; i++) {
            list[i] = identifiers[i];
        }
    }
    free(identifiers);
    return pg_give_list(list, (size_t)count, (void *)threads, threads_count, call, error);
}

int papigen_list_threads(uint64_t **threads, size_t *threads_count, papigen_error *error) {
    const char *call = "list_threads";
    PG_REQUIRE(threads);
    PG_REQUIRE(threads_count);
    PG_RETURN_ENTERED(list_threads(threads, threads_count, call, error));
}

/* libpapi leaves these two at 0. */
static void add_peak_and_page_tables(PAPI_dmem_info_t *memory) {
    FILE *file = fopen("/proc/self/status", "re");
    char line[256];
    while (file && fgets(line, sizeof line, file)) {
        if (pg_has_prefix(line, "VmPeak:")) {
            memory->peak = strtoll(line + strlen("VmPeak:"), NULL, 10);
        } else if (pg_has_prefix(line, "VmPTE:")) {
            memory->pte = strtoll(line + strlen("VmPTE:"), NULL, 10);
        }
    }
    if (file) {
        fclose(file);
    }
}

static int get_memory(papigen_dyn_mem_info **info, const char *call, papigen_error *error) {
    PAPI_dmem_info_t memory = {0};
    int status = pg_papi.PAPI_get_dmem_info(&memory);
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    add_peak_and_page_tables(&memory);
    papigen_dyn_mem_info *copy = pg_result_new(1, sizeof *copy);
    if (copy) {
        pg_copy_dyn_mem_info(copy, copy, &memory);
        *info = copy;
    }
    return pg_result_check(copy, call, error);
}

int papigen_get_dmem_info(papigen_dyn_mem_info **info, papigen_error *error) {
    const char *call = "get_dmem_info";
    PG_REQUIRE(info);
    PG_RETURN_ENTERED(get_memory(info, call, error));
}

int papigen_strerror(int code, char **text, papigen_error *error) {
    const char *call = "strerror";
    PG_REQUIRE(text);
    char description[256];
    pg_describe_code(description, sizeof description, code);
    return pg_give_text(description, text, call, error);
}
