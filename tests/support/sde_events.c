/* Defines sde:::papigen::COUNT, an integer, and sde:::papigen::LEVEL, a double, as it is loaded.
 * It opens libsde itself, so it builds where there is none. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* The values of libsde's PAPI_SDE_* constants. */
enum { WRITABLE = 0x01, INSTANT = 0x10, LONG_LONG = 0, DOUBLE = 2 };

static long long count;
static double level;
static int is_registered;
static void *library, *handle;

/* libsde is there. The PAPI in use must also have the sde component. */
EXPORTED int sde_events_available(void) {
    return is_registered;
}

EXPORTED void sde_events_add(long long amount) {
    count += amount;
}

EXPORTED void sde_events_set_level(double value) {
    level = value;
}

/* Defines sde:::papigen::CALLED, whose value comes from the function. Gives 0 on success. */
EXPORTED int sde_events_define_called(long long (*callback)(void *)) {
    void *address = is_registered ? dlsym(library, "papi_sde_register_counter_cb") : NULL;
    int (*add)(void *, const char *, int, int, long long (*)(void *), void *) = NULL;
    memcpy(&add, &address, sizeof add);
    return add ? add(handle, "CALLED", INSTANT, LONG_LONG, callback, NULL) : -1;
}

static void *open_libsde(void) {
    const char *prefix = getenv("PAPI_DIR");
    char path[4096];
    snprintf(path, sizeof path, "%s/lib/libsde.so.1", prefix ? prefix : "");
    void *opened = prefix ? dlopen(path, RTLD_NOW) : NULL;
    return opened ? opened : dlopen("libsde.so.1", RTLD_NOW);
}

__attribute__((constructor)) static void define_events(void) {
    library = open_libsde();
    void *addresses[] = {library ? dlsym(library, "papi_sde_init") : NULL,
                         library ? dlsym(library, "papi_sde_register_counter") : NULL};
    if (!addresses[0] || !addresses[1]) {
        return;
    }
    void *(*init)(const char *) = NULL;
    int (*add)(void *, const char *, int, int, void *) = NULL;
    memcpy(&init, &addresses[0], sizeof init);
    memcpy(&add, &addresses[1], sizeof add);
    handle = init("papigen");
    is_registered = add(handle, "COUNT", WRITABLE, LONG_LONG, &count) == 0 &&
                    add(handle, "LEVEL", INSTANT, DOUBLE, &level) == 0;
}
