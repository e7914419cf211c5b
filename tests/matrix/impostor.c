/* Linked to a real libpapi, this passes it off as the release MAJOR.MINOR. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <papi.h>

#ifndef MAJOR
#define MAJOR 99
#define MINOR 1
#endif

int PAPI_library_init(int version) {
    if (version != PAPI_VERSION_NUMBER(MAJOR, MINOR, 0, 0)) {
        return PAPI_EINVAL;
    }
    int (*real)(int) = (int (*)(int))dlsym(RTLD_NEXT, "PAPI_library_init");
    int status = real(PAPI_VER_CURRENT);
    return status < 0 ? status : version;
}
