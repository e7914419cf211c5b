/* Asks libsde directly: libpapi accepts any name, and reports every event as an integer. */
#define _GNU_SOURCE
#include "libpapi/sde.h"

#include "libpapi/patches.h"

#include <dlfcn.h>
#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { SDE_LONG_LONG = 0, SDE_DOUBLE = 2, SDE_FLOAT = 3, SDE_INSTANT = 0x10 };

_Thread_local bool pg_sde_is_zeroing;

/* libpapi looks only in the global scope, where a Python or Java library's dependencies are not. */
bool pg_sde_load(void) {
    static const char *const names[] = {"libsde.so.1", "libsde.so"}; /* Debian's, and PAPI's */
    static bool is_loaded;
    for (size_t i = 0; i < 2 && !is_loaded; i++) {
        is_loaded = dlopen(names[i], RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
    }
    const char *libpapi = pg_library_path();
    for (size_t i = 0; i < 2 && !is_loaded; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s", (int)(basename(libpapi) - libpapi), libpapi,
                 names[i]);
        is_loaded = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    }
    dlerror();
    return is_loaded;
}

static pg_function find(const char *name) {
    return pg_find_function(RTLD_DEFAULT, name);
}

bool pg_sde_is_known(void) {
    static _Atomic bool is_known;
    if (!is_known) {
        is_known = find("sde_ti_get_num_reg_events") != NULL;
    }
    return is_known;
}

/* Gives libsde's handle for the library of "library::event", or NULL. */
static void *library_of(const char *name) {
    pg_function init = pg_sde_is_known() ? find("papi_sde_init") : NULL;
    const char *separator = strstr(name, "::");
    if (!init || !separator) {
        return NULL;
    }
    char library[PAPI_HUGE_STR_LEN];
    snprintf(library, sizeof library, "%.*s", (int)(separator - name), name);
    return ((void *(*)(const char *))init)(library);
}

/* Gives libsde's private record of the event, or NULL. */
static char *record_of(void *library, const char *name) {
    pg_function get = library ? find("papi_sde_get_counter_handle") : NULL;
    return get ? ((void *(*)(void *, const char *))get)(library, strstr(name, "::") + 2) : NULL;
}

bool pg_sde_is_placeholder(const char *name) {
    enum { PLACEHOLDER = 0x1000 };
    struct {
        uint32_t id;
        const char *name, *description;
        uint32_t class;
    } start = {0}; /* of the record */
    char *record = record_of(library_of(name), name);
    if (record && malloc_usable_size(record) >= sizeof start) {
        memcpy(&start, record, sizeof start);
    }
    return start.class == PLACEHOLDER;
}

const char *pg_sde_find(const char *name) {
    pg_function count = find("sde_ti_get_num_reg_events");
    pg_function name_of = find("sde_ti_get_event_name");
    if (!count || !name_of) {
        return NULL;
    }
    const char *in_other_case = NULL;
    for (int id = ((int (*)(void))count)() - 1; id >= 0; id--) {
        const char *registered = ((const char *(*)(int))name_of)(id);
        if (!registered || strcasecmp(registered, name) != 0 || pg_sde_is_placeholder(registered)) {
            continue;
        }
        if (strcmp(registered, name) == 0) {
            return registered;
        }
        in_other_case = registered;
    }
    return in_other_case;
}

/* No call gives a counter's type. libsde's record of a counter ends with its type, its mode and
 * its library, so finding the library's address there both locates and checks them. */
bool pg_sde_learn_type(const char *name, pg_sde_type *type) {
    typedef struct {
        long long previous_value;
        int overflow, type, mode;
        void *library;
    } record_end;
    void *library = library_of(name);
    char *record = record_of(library, name);
    size_t size = record ? malloc_usable_size(record) : 0;
    for (size_t offset = 0; offset + sizeof(record_end) <= size; offset += sizeof(void *)) {
        record_end end;
        memcpy(&end, record + offset, sizeof end);
        if (end.library == library) {
            type->is_float = end.type == SDE_DOUBLE || end.type == SDE_FLOAT;
            type->is_level = end.mode & SDE_INSTANT;
            type->zero = type->is_float || type->is_level ? NULL : (void *)(record + offset);
            pg_patch_note(PG_LAYOUT_SDE_COUNTER, true);
            return true;
        }
    }
    if (record || !library || !find("papi_sde_get_counter_handle")) {
        pg_patch_note(PG_LAYOUT_SDE_COUNTER, false);
    }
    return false;
}

bool pg_sde_register(const char *name, bool is_level, pg_sde_reader read, void *data,
                     const volatile long long **zero) {
    pg_sde_load();
    pg_function add = find("papi_sde_register_counter_cb");
    void *library = add ? library_of(name) : NULL;
    if (library) {
        ((int (*)(void *, const char *, int, int, pg_sde_reader, void *))add)(
            library, strstr(name, "::") + 2, is_level ? SDE_INSTANT : 0, SDE_LONG_LONG, read, data);
    }
    /* libsde ignores a second registration of a name, and reports success. */
    char *record = record_of(library, name);
    if (record && !memmem(record, malloc_usable_size(record), (void *)&data, sizeof data)) {
        return false;
    }
    pg_sde_type type = {0};
    *zero = record && pg_sde_learn_type(name, &type) ? type.zero : NULL;
    return true;
}
