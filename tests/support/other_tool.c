#define _GNU_SOURCE
#include "other_tool.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define CALL(name, parameters) ((int(*) parameters)find(#name))

typedef void (*function)(void);

static const char *libpapi;
static _Thread_local int set;

static int note_if_libpapi(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    libpapi = strstr(info->dlpi_name, "/libpapi.so") ? info->dlpi_name : NULL;
    return libpapi != NULL;
}

static function find(const char *name) {
    void *address = dlsym(dlopen(libpapi, RTLD_NOW | RTLD_NOLOAD), name);
    function found = NULL;
    memcpy(&found, &address, sizeof found);
    return found;
}

/* With no header here, it offers each version until libpapi takes one. */
static void initialise(void) {
    dl_iterate_phdr(note_if_libpapi, NULL);
    for (int release = 60; release < 100 && !CALL(PAPI_is_initialized, (void))(); release++) {
        CALL(PAPI_library_init, (int))(release / 10 << 24 | release % 10 << 16);
    }
}

EXPORTED int other_tool_has_sde(void) {
    initialise();
    char libsde[4096];
    snprintf(libsde, sizeof libsde, "%.*slibsde.so.1.0", (int)(basename(libpapi) - libpapi),
             libpapi);
    return CALL(PAPI_get_component_index, (const char *))("sde") >= 0 && access(libsde, R_OK) == 0;
}

EXPORTED int other_tool_start(const char *event) {
    initialise();
    set = -1;
    int status = CALL(PAPI_create_eventset, (int *))(&set);
    status = status ? status : CALL(PAPI_add_named_event, (int, const char *))(set, event);
    return status ? status : CALL(PAPI_start, (int))(set);
}

EXPORTED long long other_tool_stop(void) {
    long long count = 0;
    int status = CALL(PAPI_stop, (int, long long *))(set, &count);
    status = status ? status : CALL(PAPI_cleanup_eventset, (int))(set);
    status = status ? status : CALL(PAPI_destroy_eventset, (int *))(&set);
    return status ? status : count;
}
