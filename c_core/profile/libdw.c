#define _GNU_SOURCE
#include "profile/libdw.h"

#include <dlfcn.h>
#include <string.h>

pg_libdw pg_dw;

int pg_libdw_load(const char *call, papigen_error *error) {
    static bool is_loaded;
    if (is_loaded) {
        return PAPI_OK;
    }
    void *library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
    is_loaded = library != NULL;
#define FIND(result, name, parameters)                                                             \
    is_loaded = is_loaded && (*(void **)&pg_dw.name = dlsym(library, #name));
    PG_LIBDW_FUNCTIONS(FIND)
    return is_loaded
               ? PAPI_OK
               : pg_fail(error, PAPI_ENOSUPP, call,
                         "Install libdw1 (Debian, Ubuntu, SUSE) or elfutils-libs (Fedora, RHEL).",
                         "sampling needs elfutils' libdw, which did not load (%s)", dlerror());
}

/* Where C++ programs run, their library is installed. */
char *pg_demangle(const char *symbol) {
    static char *(*demangle)(const char *, char *, size_t *, int *);
    static bool has_tried;
    bool is_mangled = symbol && strncmp(symbol, "_Z", 2) == 0;
    if (is_mangled && !has_tried) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        *(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
        has_tried = true;
    }
    char *name = is_mangled && demangle ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    return name || !symbol ? name : strdup(symbol);
}
