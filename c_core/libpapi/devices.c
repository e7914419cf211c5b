/* Facts about devices. libpapi checks neither the index nor that the attribute suits the device,
 * and writes whatever type the attribute's name says. */
#define _GNU_SOURCE
#include "base/text.h"
#include "libpapi/components.h"
#include "libpapi/generated/shim.h"
#include "libpapi/session.h"

#include <string.h>

#ifdef PG_HAS_PAPI_enum_dev_type

typedef union fact {
    int number;
    unsigned count;
    unsigned long identifier;
    const char *text;
} fact;

/* The name of the member that has the value, after its "__", or NULL. */
static const char *name_in(const char *group, int value) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    for (size_t i = 0; i < count; i++) {
        if (constants[i].defined && constants[i].value == value &&
            strcmp(constants[i].group, group) == 0 && strstr(constants[i].name, "__")) {
            return strstr(constants[i].name, "__") + 2;
        }
    }
    return NULL;
}

/* Fills in a handle for each type, or NULL. It walks to the end, which resets libpapi's cursor. */
static int find_types(void *handles[PAPI_DEV_TYPE_ID__MAX_NUM], const char *call,
                      papigen_error *error) {
    if (!pg_papi.PAPI_enum_dev_type) {
        return pg_fail_missing(error, call, "PAPI_enum_dev_type");
    }
    int component = pg_papi.PAPI_get_component_index("sysdetect");
    if (component < 0) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Use a PAPI that was configured with it.",
                       "this PAPI was built without the sysdetect component");
    }
    int status = pg_check_component(component, NULL, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    void *handle = NULL;
    pg_papi.PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__FIRST, &handle);
    while (pg_papi.PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &handle) == PAPI_OK) {
        int type = -1;
        pg_papi.PAPI_get_dev_type_attr(handle, PAPI_DEV_TYPE_ATTR__INT_PAPI_ID, &type);
        if (type >= 0 && type < PAPI_DEV_TYPE_ID__MAX_NUM) {
            handles[type] = handle;
        }
    }
    return PAPI_OK;
}

static int find_type(int type, void **handle, const char *call, papigen_error *error) {
    void *handles[PAPI_DEV_TYPE_ID__MAX_NUM] = {0};
    int status = find_types(handles, call, error);
    *handle = type >= 0 && type < PAPI_DEV_TYPE_ID__MAX_NUM ? handles[type] : NULL;
    return status == PAPI_OK && !*handle ? pg_fail_range(error, call, "type") : status;
}

static int list_types(int filter, int **types, size_t *types_count, const char *call,
                      papigen_error *error) {
    if (filter & ~PAPI_DEV_TYPE_ENUM__ALL) {
        return pg_fail_range(error, call, "filter");
    }
    void *handles[PAPI_DEV_TYPE_ID__MAX_NUM] = {0};
    int status = find_types(handles, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    int *found = pg_result_new(PAPI_DEV_TYPE_ID__MAX_NUM, sizeof *found);
    size_t count = 0;
    for (int type = 0; found && type < PAPI_DEV_TYPE_ID__MAX_NUM; type++) {
        if (handles[type] &&
            (filter == PAPI_DEV_TYPE_ENUM__FIRST ? count == 0 : filter >> type & 1)) {
            found[count++] = type;
        }
    }
    return pg_give_list(found, count, (void *)types, types_count, call, error);
}

static int give(const fact *got, const char *name, papigen_device_value **result, const char *call,
                papigen_error *error) {
    papigen_device_value *value = pg_result_new(1, sizeof *value);
    if (value) {
        value->is_text = strstr(name, "CHAR_") != NULL;
        value->text = pg_result_text(value, value->is_text ? got->text : NULL, SIZE_MAX);
        if (!value->is_text) {
            value->number = strstr(name, "ULONG_")  ? (int64_t)got->identifier
                            : strstr(name, "UINT_") ? (int64_t)got->count
                                                    : (int64_t)got->number;
        }
    }
    return pg_give_record(value, result, call, error);
}

static int describe_type(int type, int attribute, papigen_device_value **value, const char *call,
                         papigen_error *error) {
    void *handle = NULL;
    int status = find_type(type, &handle, call, error);
    const char *name = name_in("DeviceTypeAttribute", attribute);
    if (status != PAPI_OK || !name) {
        return status != PAPI_OK ? status : pg_fail_range(error, call, "attribute");
    }
    fact got = {.identifier = 0};
    status = pg_papi.PAPI_get_dev_type_attr(handle, attribute, &got);
    return status == PAPI_OK ? give(&got, name, value, call, error)
                             : pg_fail_status(error, status, call);
}

/* How many things the attribute's index can choose among. */
static int count_indexed(void *handle, int attribute) {
    int count = 0;
    pg_papi.PAPI_get_dev_type_attr(handle, PAPI_DEV_TYPE_ATTR__INT_COUNT, &count);
    if (count > 0 && attribute == PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY) {
        pg_papi.PAPI_get_dev_attr(handle, 0, PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT, &count);
    } else if (count > 0 && (attribute == PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE ||
                             attribute == PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA)) {
        pg_papi.PAPI_get_dev_attr(handle, 0, PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT, &count);
    }
    return count;
}

static int describe_device(int type, int index, int attribute, papigen_device_value **value,
                           const char *call, papigen_error *error) {
    void *handle = NULL;
    int status = find_type(type, &handle, call, error);
    const char *name = name_in("DeviceAttribute", attribute);
    const char *kind = name_in("DeviceType", type);
    if (status != PAPI_OK || !name || !kind) {
        return status != PAPI_OK ? status : pg_fail_range(error, call, "attribute");
    }
    if (!pg_has_prefix(name, kind)) {
        return pg_fail(error, PAPI_EINVAL, call, "Choose an attribute that starts with the type.",
                       "%s is not an attribute of a %s device", name, kind);
    }
    int count = count_indexed(handle, attribute);
    if (index < 0 || index >= count) {
        return pg_fail(error, PAPI_EINVAL, call, "Ask for the count first.",
                       "index %d is out of range for %s, which has %d here", index, name, count);
    }
    fact got = {.identifier = 0};
    status = pg_papi.PAPI_get_dev_attr(handle, index, attribute, &got);
    return status == PAPI_OK ? give(&got, name, value, call, error)
                             : pg_fail_status(error, status, call);
}

#define RETURN_CHECKED(work) PG_RETURN_ENTERED(work)
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define RETURN_CHECKED(work) return pg_fail_missing(error, call, "PAPI_enum_dev_type")
#endif

int papigen_enum_dev_type(int filter, int **types, size_t *types_count, papigen_error *error) {
    const char *call = "enum_dev_type";
    PG_REQUIRE(types);
    PG_REQUIRE(types_count);
    RETURN_CHECKED(list_types(filter, types, types_count, call, error));
}

int papigen_get_dev_type_attr(int type, int attribute, papigen_device_value **value,
                              papigen_error *error) {
    const char *call = "get_dev_type_attr";
    PG_REQUIRE(value);
    RETURN_CHECKED(describe_type(type, attribute, value, call, error));
}

int papigen_get_dev_attr(int type, int index, int attribute, papigen_device_value **value,
                         papigen_error *error) {
    const char *call = "get_dev_attr";
    PG_REQUIRE(value);
    RETURN_CHECKED(describe_device(type, index, attribute, value, call, error));
}
