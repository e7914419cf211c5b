#include "libpapi/own_regions.h"

#include "libpapi/generated/shim.h"

#ifdef PG_HAS_PAPI_hl_region_begin
#define IF_THEY_EXIST(value) (value)
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define IF_THEY_EXIST(value) 0
#endif

bool pg_own_regions_exist(void) {
    return IF_THEY_EXIST(true);
}

int pg_own_region_begin(const char *region) {
    return IF_THEY_EXIST(pg_papi.PAPI_hl_region_begin(region));
}

int pg_own_region_read(const char *region) {
    return IF_THEY_EXIST(pg_papi.PAPI_hl_read(region));
}

int pg_own_region_end(const char *region) {
    return IF_THEY_EXIST(pg_papi.PAPI_hl_region_end(region));
}

int pg_own_regions_stop(void) {
    return IF_THEY_EXIST(pg_papi.PAPI_hl_stop());
}
