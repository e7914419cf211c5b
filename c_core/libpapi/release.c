#define _GNU_SOURCE
#include "libpapi/release.h"

#include "libpapi/adapter.h"
#include "libpapi/loader.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

static size_t event_info_size = sizeof(PAPI_event_info_t);

/* libpapi tells its version only after initialising, and refuses to initialise for any other. */
static int initialise_as_any(void) {
    int named = pg_library_named_version();
    int status = pg_serves(named) ? pg_papi.PAPI_library_init(named) : PAPI_EINVAL;
    if (status == PAPI_EINVAL && PAPIGEN_USE_PAPI_H) {
        status = pg_papi.PAPI_library_init(PG_BUILT_VERSION);
    }
    for (const pg_adapter *each = pg_adapters; status == PAPI_EINVAL && each->version; each++) {
        status = pg_papi.PAPI_library_init(each->version);
    }
    return status;
}

int pg_release_initialise(const char *call, papigen_error *error) {
    int version = initialise_as_any();
    if (version < 0 && version != PAPI_EINVAL) {
        return pg_fail_status(error, version, call);
    }
    if (!pg_serves(version)) {
        return pg_fail_release(error, call, NULL);
    }
    pg_note_loaded_version(version);
    if (PAPIGEN_USE_PAPI_H && version == PG_BUILT_VERSION) {
        return PAPI_OK;
    }
    const pg_adapter *adapter = pg_adapters;
    while (adapter->version != version) {
        adapter++;
    }
    event_info_size = adapter->event_info_size;
    const char *misfit = pg_adapter_adopt(adapter);
    return misfit ? pg_fail_release(error, call, misfit) : PAPI_OK;
}

static bool is_one_of(int bit, int bits) {
    return (bit & bits) && !(bit & (bit - 1));
}

/* These fields lie behind those that have grown, and are set even if the component is off. */
static bool is_component_sound(void) {
    const PAPI_component_info_t *cpu = pg_papi.PAPI_get_component_info(0);
    if (!cpu || strcmp(cpu->name, "perf_event") != 0) {
        return true;
    }
    return cpu->default_domain > 0 && !(cpu->default_domain & ~PAPI_DOM_ALL) &&
           cpu->available_domains & PAPI_DOM_USER && !(cpu->available_domains & ~PAPI_DOM_ALL) &&
           is_one_of(cpu->default_granularity, cpu->available_granularities) &&
           cpu->hardware_intr_sig >= 0 && cpu->hardware_intr_sig <= SIGRTMAX;
}

/* The caller provides this record, so a libpapi that has a longer one would write beyond it. */
static bool is_event_info_sound(unsigned char *room) {
    enum { FENCE = 256, MARK = 0xA5 };
    memset(room, 0, event_info_size);
    memset(room + event_info_size, MARK, FENCE);
    pg_unadapted.PAPI_get_event_info(PAPI_TOT_CYC, (void *)room);
    for (size_t i = 0; i < FENCE; i++) {
        if (room[event_info_size + i] != MARK) {
            return false;
        }
    }
    PAPI_event_info_t *info = memset(room, 0, sizeof *info);
    return pg_papi.PAPI_get_event_info(PAPI_TOT_CYC, info) != PAPI_OK ||
           strncmp(info->symbol, "PAPI_TOT_CYC", sizeof info->symbol) == 0;
}

int pg_release_check(const char *call, papigen_error *error) {
    enum { MORE_THAN_ANY_RECORD = 1 << 20 };
    static bool is_checked;
    static const char *misfit;
    if (!is_checked) {
        /* Freeing so much would change how malloc serves the program, and so its page faults. */
        unsigned char *room = mmap(NULL, MORE_THAN_ANY_RECORD, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room == MAP_FAILED) {
            return pg_fail_memory(error, call);
        }
        misfit = !is_component_sound()        ? "PAPI_component_info_t"
                 : !is_event_info_sound(room) ? "PAPI_event_info_t"
                                              : NULL;
        munmap(room, MORE_THAN_ANY_RECORD);
        is_checked = true;
    }
    return misfit ? pg_fail_release(error, call, misfit) : PAPI_OK;
}
