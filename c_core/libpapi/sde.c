/* Asks libsde directly: libpapi accepts any name, and reports every event as an integer. */
#define _GNU_SOURCE
#include "libpapi/sde.h"

#include "libpapi/patches.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

enum { SDE_DOUBLE = 2, SDE_FLOAT = 3, SDE_INSTANT = 0x10 };

/* libpapi looks only in the global scope, where a Python or Java library's dependencies are not. */
void pg_sde_prepare(void) {
    const int flags = RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL;
    /* The first is Debian's name for it. */
    if (!dlopen("libsde.so.1", flags) && !dlopen("libsde.so", flags)) {
        dlerror();
    }
}

const char *pg_sde_find(const char *name) {
    pg_function count = pg_find_function(RTLD_DEFAULT, "sde_ti_get_num_reg_events");
    pg_function name_of = pg_find_function(RTLD_DEFAULT, "sde_ti_get_event_name");
    if (!count || !name_of) {
        return name; /* PAPI 6.0 keeps the events to itself. */
    }
    const char *in_other_case = NULL;
    for (int id = ((int (*)(void))count)() - 1; id >= 0; id--) {
        const char *registered = ((const char *(*)(int))name_of)(id);
        if (registered && strcmp(registered, name) == 0) {
            return registered;
        }
        if (registered && strcasecmp(registered, name) == 0) {
            in_other_case = registered;
        }
    }
    return in_other_case;
}

/* PAPI 6.0 has libsde's functions in libpapi itself. */
static pg_function find_anywhere(const char *name) {
    pg_function function = pg_find_function(RTLD_DEFAULT, name);
    return function ? function : pg_find_function(pg_library(), name);
}

/* No call gives a counter's type. libsde's record of a counter ends with its type, its mode and
 * its library, so finding the library's address there both locates and checks them. */
bool pg_sde_learn_type(const char *name, pg_sde_type *type) {
    typedef struct {
        long long previous_value;
        int overflow, type, mode;
        void *library;
    } record_end;
    pg_function library_of = find_anywhere("papi_sde_init");
    pg_function counter_of = find_anywhere("papi_sde_get_counter_handle");
    const char *separator = strstr(name, "::");
    if (!library_of || !counter_of || !separator) {
        pg_patch_note(PG_LAYOUT_SDE_COUNTER, false);
        return false;
    }
    char library_name[PAPI_HUGE_STR_LEN];
    snprintf(library_name, sizeof library_name, "%.*s", (int)(separator - name), name);
    void *library = ((void *(*)(const char *))library_of)(library_name);
    char *record = ((void *(*)(void *, const char *))counter_of)(library, separator + 2);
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
    if (record) {
        pg_patch_note(PG_LAYOUT_SDE_COUNTER, false);
    }
    return false;
}
