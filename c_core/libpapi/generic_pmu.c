/* libpapi gives up on all kernel events unless libpfm has a table for the CPU. When it has none,
 * this presents libpfm's table of the kernel's generic events as the CPU's. */
#include "libpapi/generic_pmu.h"

#include "libpapi/generated/shim.h"
#include "libpapi/patches.h"

#include <stdlib.h>
#include <string.h>

/* The binary layout of libpfm 4's pfm_pmu_info_t, so that building needs none of its headers. */
typedef struct pmu_info {
    const char *name;
    const char *description;
    size_t size;
    int id;
    int type;
    int event_count;
    int first_event;
    int max_encoding;
    int counters;
    int fixed_counters;
    unsigned is_present : 1;
    unsigned is_default : 1;
} pmu_info;

enum { PMU_TYPE_CORE = 1, PFM_NO_SUCH_PMU = -2, MOST_PMUS = 1 << 16 };
/* Only a figure to report: the kernel decides what fits when an event is added. */
enum { ASSUMED_COUNTERS = 4 };

static pg_function real_get_pmu_info;
static bool is_on;

static int get_pmu_info(int id, pmu_info *info) {
    return ((int (*)(int, pmu_info *))real_get_pmu_info)(id, info);
}

bool pg_cpu_is_unknown(void) {
    bool has_any = false;
    for (int id = 0; real_get_pmu_info && id < MOST_PMUS; id++) {
        pmu_info info = {.size = sizeof info};
        int status = get_pmu_info(id, &info);
        if (status == PFM_NO_SUCH_PMU) {
            break;
        }
        if (status == 0 && info.is_present) {
            if (info.type == PMU_TYPE_CORE && strcmp(info.name, "ix86arch") != 0) {
                return false;
            }
            has_any = true;
        }
    }
    return has_any;
}

/* Deciding waits for the first call, because libpapi has initialised libpfm only by then. */
static int present_generic_pmu(int id, pmu_info *info) {
    static bool is_decided;
    int status = get_pmu_info(id, info);
    if (status != 0 || !info->is_present || strcmp(info->name, "perf") != 0) {
        return status;
    }
    if (!is_decided) {
        is_decided = true;
        is_on = pg_cpu_is_unknown();
    }
    if (is_on) {
        info->type = PMU_TYPE_CORE;
        info->counters = ASSUMED_COUNTERS;
    }
    return status;
}

void pg_generic_pmu_prepare(void) {
    const char *setting = getenv("PAPIGEN_GENERIC_PMU");
    bool is_wanted = !setting || strcmp(setting, "0") != 0;
    bool is_too_late = pg_papi.PAPI_is_initialized() != PAPI_NOT_INITED;
    if (is_wanted && !is_too_late) {
        pg_patch_apply(PG_PATCH_PMU_INFO, (pg_function)present_generic_pmu, &real_get_pmu_info);
    }
    if (!real_get_pmu_info) {
        real_get_pmu_info = pg_find_function(pg_library(), "pfm_get_pmu_info");
    }
}

bool pg_generic_pmu_is_on(void) {
    return is_on;
}
