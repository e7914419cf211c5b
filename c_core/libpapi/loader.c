/* Finds and loads libpapi. The core does not link it, so that it can explain a wrong or missing
 * one. */
#define _GNU_SOURCE
#include "libpapi/loader.h"

#include "libpapi/generated/shim.h"
#include "papigen_location.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define MAJOR PAPI_VERSION_MAJOR(PAPI_VERSION)
#define MINOR PAPI_VERSION_MINOR(PAPI_VERSION)
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char rebuild[] =
    "Install that release, or set PAPI_DIR to its prefix, or rebuild the bindings against the PAPI "
    "that you have: run `papigen generate` and build again (for Go, with `go build -a`).";

static void *library;
static char library_path[PATH_MAX];
/* The loader's complaint about a file that is there and cannot be loaded. */
static char complaint[200];

void *pg_library(void) {
    return library;
}

const char *pg_library_path(void) {
    return library_path;
}

pg_function pg_find_function(void *from, const char *name) {
    void *address = dlsym(from, name);
    pg_function function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}

bool pg_is_in_libpapi(pg_function function) {
    Dl_info its, libpapi;
    return dladdr((void *)(uintptr_t)function, &its) &&
           dladdr((void *)(uintptr_t)pg_papi.PAPI_library_init, &libpapi) &&
           its.dli_fbase == libpapi.dli_fbase;
}

/* An add-on library may supply a function that the header declares and libpapi lacks. */
static void *find_symbol(const char *name) {
    void *address = dlsym(library, name);
    return address ? address : dlsym(RTLD_DEFAULT, name);
}

static void *open_library(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

/* Opens the first file that loads of `folder`, taken literally, followed by `pattern`. */
static void *open_matching(const char *folder, const char *pattern) {
    char escaped[2 * PATH_MAX + 128];
    size_t length = 0;
    for (; *folder && length < 2 * (size_t)PATH_MAX; folder++) {
        if (strchr("*?[\\", *folder)) {
            escaped[length++] = '\\';
        }
        escaped[length++] = *folder;
    }
    snprintf(escaped + length, sizeof escaped - length, "%s", pattern);
    glob_t found = {0};
    void *opened = NULL;
    if (glob(escaped, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && !opened; i++) {
            opened = open_library(found.gl_pathv[i]);
            if (!opened && !complaint[0]) {
                snprintf(complaint, sizeof complaint, "%s", dlerror());
            }
        }
    }
    globfree(&found);
    return opened;
}

/* Any release will do as a last resort: initialising it then tells the user what was found. */
static void *open_under(const char *root, const char *const *folders, size_t folder_count) {
    char exact[32];
    snprintf(exact, sizeof exact, ".%d.%d", MAJOR, MINOR);
    const char *const endings[] = {exact, "*"};
    void *opened = NULL;
    for (size_t ending = 0; ending < COUNT(endings); ending++) {
        for (size_t folder = 0; folder < folder_count && !opened; folder++) {
            char pattern[96];
            snprintf(pattern, sizeof pattern, "%s/libpapi.so%s", folders[folder], endings[ending]);
            opened = open_matching(root, pattern);
        }
    }
    return opened;
}

static void *open_release(int major, int minor) {
    char name[48];
    snprintf(name, sizeof name, "libpapi.so.%d.%d", major, minor);
    return open_library(name);
}

static void *open_on_loader_path(void) {
    void *opened = open_release(MAJOR, MINOR);
    if (opened) {
        return opened;
    }
    snprintf(complaint, sizeof complaint, "%s", dlerror());
    opened = open_library("libpapi.so");
    for (int release = (MAJOR + 3) * 10; release >= 50 && !opened; release--) {
        opened = open_release(release / 10, release % 10);
    }
    return opened;
}

/* Thread destructors, fork handlers and libpapi will all point into this module. */
static void stay_loaded(void) {
    Dl_info self;
    if (dladdr(&library, &self) && self.dli_fname) {
        dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
    dlerror();
}

/* A static program's dlopen brings in a second C library, in which libpapi crashes. */
static bool is_program_static(void) {
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
    for (size_t i = 0; segments && i < getauxval(AT_PHNUM); i++) {
        if (segments[i].p_type == PT_INTERP) {
            return false;
        }
    }
    return segments != NULL;
}

int pg_load(const char *call, papigen_error *error) {
    static const char *const prefix_folders[] = {"/lib", "/lib64", "/lib/*-linux-*"};
    static const char *const same_folder[] = {""};
    if (library) {
        return PAPI_OK;
    }
    if (is_program_static()) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Link it dynamically, without -static.",
                       "this program is linked statically, so it cannot load libpapi");
    }
    const char *prefix = secure_getenv("PAPI_DIR");
    const char *place = "on the loader's path";
    const char *folder = "";
    void *opened = NULL;
    complaint[0] = '\0';
    if (prefix && prefix[0]) {
        place = "under PAPI_DIR=";
        folder = prefix;
        opened = open_under(folder, prefix_folders, COUNT(prefix_folders));
    } else if (PAPIGEN_PAPI_LIBDIR[0]) {
        place = "in ";
        folder = PAPIGEN_PAPI_LIBDIR;
        opened = open_under(folder, same_folder, 1);
    } else {
        opened = open_on_loader_path();
    }
    if (opened && !dlsym(opened, "PAPI_library_init")) {
        snprintf(complaint, sizeof complaint, "%s", dlerror());
        dlclose(opened);
        opened = NULL;
    }
    if (!opened) {
        return pg_fail(error, PAPI_ENOINIT, call, rebuild,
                       "these bindings need PAPI %d.%d, and found no PAPI %s%s%s%s%s", MAJOR, MINOR,
                       place, folder, complaint[0] ? " (" : "", complaint, complaint[0] ? ")" : "");
    }
    library = opened;
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && !realpath(map->l_name, library_path)) {
        snprintf(library_path, sizeof library_path, "%s", map->l_name);
    }
    pg_papi_bind(find_symbol);
    stay_loaded();
    return PAPI_OK;
}

/* libpapi tells its version only after initialising, but its file's name has it. */
int pg_fail_release(papigen_error *error, const char *call) {
    char found[48] = "another release";
    const char *suffix = strstr(library_path, "libpapi.so.");
    if (suffix) {
        char *end = NULL;
        long major = strtol(suffix + strlen("libpapi.so."), &end, 10);
        if (*end == '.') {
            snprintf(found, sizeof found, "PAPI %ld.%ld", major, strtol(end + 1, NULL, 10));
        }
    }
    return pg_fail(error, PAPI_ENOINIT, call, rebuild,
                   "these bindings need PAPI %d.%d, and found %s at %s", MAJOR, MINOR, found,
                   library_path);
}
