/* A preset of a simulated GPU, whose two devices' counts are software-defined events. */
#define _GNU_SOURCE
#include "harness.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/mman.h>

#if PAPIGEN_USE_PAPI_H
enum { GPU_PRESET = PAPI_PRESET_MASK | 200 };

static int (*real_component)(int), (*real_index)(const char *);
static int (*real_info)(int, PAPI_event_info_t *), (*real_code)(const char *, int *);
static void *libpapi;
static int wakings;

static int component_of(int code) {
    return code == GPU_PRESET ? real_index("sde") : real_component(code);
}

static int info_of(int code, PAPI_event_info_t *info) {
    if (code != GPU_PRESET) {
        return real_info(code, info);
    }
    *info = (PAPI_event_info_t){.symbol = "PAPI_GPU_OPS",
                                .count = 1,
                                .derived = "DERIVED_POSTFIX",
                                .postfix = "N0|2|*|",
                                .name = {"gpu:::ops:stat=sum:device=0"}};
    return PAPI_OK;
}

static int code_of(const char *name, int *code) {
    wakings += strstr(name, "PAPI_GPU") || !strstr(name, "::");
    if (strcmp(name, "gpu:::ops:stat=sum:device=0") == 0) {
        name = "sde:::papigen::CALLED";
    } else if (strcmp(name, "gpu:::ops:stat=sum:device=1") == 0) {
        name = "sde:::papigen::COUNT";
    }
    return real_code(name, code);
}

static void note_path(void *path) {
    struct link_map *map = NULL;
    CHECK(dlinfo(raw_libpapi(), RTLD_DI_LINKMAP, (void *)&map) == 0);
    snprintf(path, PATH_MAX, "%s", map->l_name);
}

/* This process's core must not have looked at it yet. */
static void *open_libpapi(void) {
    char *path = mmap(NULL, PATH_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    in_child(note_path, path);
    return dlopen(path, RTLD_NOW);
}

/* Has dlsym give the replacement from now on. */
static void replace(const char *name, uintptr_t replacement, void *original) {
    Dl_info place;
    ElfW(Sym) *symbol = NULL;
    find_function(libpapi, name, original);
    CHECK(dladdr1(dlsym(libpapi, name), &place, (void **)&symbol, RTLD_DL_SYMENT));
    char *value = (char *)&symbol->st_value;
    char *page = value - (uintptr_t)value % (uintptr_t)getpagesize();
    CHECK(mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    symbol->st_value = replacement - (uintptr_t)place.dli_fbase;
}

static long long idle_device(void *unused) {
    (void)unused;
    return 0;
}

static void each_qualified_preset_counts_its_own_device(void) {
    int (*define)(long long (*)(void *)) = NULL;
    void (*work)(long long) = NULL;
    find_function(support_library("sde_events"), "sde_events_define_called", (void *)&define);
    find_function(support_library("sde_events"), "sde_events_add", (void *)&work);
    libpapi = open_libpapi();
    find_function(libpapi, "PAPI_get_component_index", (void *)&real_index);
    replace("PAPI_get_event_component", (uintptr_t)component_of, (void *)&real_component);
    replace("PAPI_get_event_info", (uintptr_t)info_of, (void *)&real_info);
    replace("PAPI_event_name_to_code", (uintptr_t)code_of, (void *)&real_code);
    if (define(idle_device) != 0 || papigen_query_event("sde:::papigen::COUNT", NULL) != PAPI_OK) {
        skip_because("this PAPI has no software-defined events");
    }
    FAILS(papigen_query_event("gpu_opz", &error), PAPI_ENOEVNT, "Did you mean PAPI_GPU_OPS");
    EQUAL(wakings, 0);
    papigen_set set = SET("PAPI_GPU_OPS:device=1", "gpu_ops:device=0");
    FAILS(papigen_query_event("PAPI_GPU_OPS:devise=1", &error), PAPI_ENOEVNT, "does not take");
    int64_t counts[2];
    OK(papigen_start(set, &error));
    work(21);
    OK(papigen_stop(set, counts, COUNT(counts), &error));
    EQUAL(counts[0], 42);
    EQUAL(counts[1], 0);
}
#else
static void each_qualified_preset_counts_its_own_device(void) {
    skip_because("the simulation fills libpapi's own struct, and this build has no papi.h");
}
#endif

MAIN(TEST(each_qualified_preset_counts_its_own_device, PLAIN))
