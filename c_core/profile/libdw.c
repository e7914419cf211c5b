#define _GNU_SOURCE
#include "profile/libdw.h"

#include "base/lock.h"

#include <dlfcn.h>
#include <stdatomic.h>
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

typedef char *demangler(const char *, char *, size_t *, int *);

/* Where C++ programs run, their library is installed. */
static demangler *find_demangler(void) {
    static demangler *found;
    static atomic_bool has_tried;
    if (!has_tried) {
        pg_lock();
        void *library = has_tried ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        if (library) {
            *(void **)&found = dlsym(library, "__cxa_demangle");
        }
        has_tried = true;
        pg_leave();
    }
    return found;
}

char *pg_demangle(const char *symbol) {
    demangler *demangle = symbol && strncmp(symbol, "_Z", 2) == 0 ? find_demangler() : NULL;
    char *name = demangle ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    return name || !symbol ? name : strdup(symbol);
}
