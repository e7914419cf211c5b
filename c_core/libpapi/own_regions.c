#include "libpapi/own_regions.h"

#include "libpapi/generated/shim.h"

#ifdef PG_HAS_PAPI_hl_region_begin
#define THEY_ARE_DECLARED true
#define IF_THEY_EXIST(value) (pg_papi.PAPI_hl_region_begin ? (value) : PAPI_ENOSUPP)
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define THEY_ARE_DECLARED false
#define IF_THEY_EXIST(value) 0
#endif

bool pg_own_regions_exist(void) {
    return THEY_ARE_DECLARED;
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
