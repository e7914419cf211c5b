/* Finds and loads libpapi. The core does not link it, so that it can explain a wrong or missing
 * one. */
#define _GNU_SOURCE
#include "libpapi/loader.h"

#include "libpapi/adapter.h"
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
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char rebuild[] =
    "Install such a release, or set PAPI_DIR to its prefix, or rebuild the bindings against the "
    "PAPI that you have: run `papigen generate` and build again (for Go, with `go build -a`).";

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

bool pg_serves(int version) {
    bool serves = PAPIGEN_USE_PAPI_H && version == PG_BUILT_VERSION;
    for (const pg_adapter *each = pg_adapters; each->version; each++) {
        serves |= each->version == version;
    }
    return serves;
}

/* The oldest release after `version` that is served, or 0. */
static int next_served(int version) {
    int next = PAPIGEN_USE_PAPI_H && PG_BUILT_VERSION > version ? PG_BUILT_VERSION : 0;
    for (const pg_adapter *each = pg_adapters; each->version; each++) {
        if (each->version > version && (!next || each->version < next)) {
            next = each->version;
        }
    }
    return next;
}

const char *pg_served_releases(void) {
    static char text[256];
    size_t length = 0;
    for (int version = 0; length < sizeof text && (version = next_served(version));) {
        const char *link = length == 0 ? "" : next_served(version) ? ", " : " or ";
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%d.%d", link,
                                   PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version));
    }
    return text;
}

static void find_path(void *opened, char path[PATH_MAX]) {
    struct link_map *map = NULL;
    path[0] = '\0';
    if (dlinfo(opened, RTLD_DI_LINKMAP, &map) == 0 && !realpath(map->l_name, path)) {
        snprintf(path, PATH_MAX, "%s", map->l_name);
    }
}

static int version_in(const char *path) {
    const char *suffix = strstr(basename(path), "libpapi.so.");
    char *end = NULL;
    long major = suffix ? strtol(suffix + strlen("libpapi.so."), &end, 10) : 0;
    long minor = major > 0 && major < 128 && *end == '.' ? strtol(end + 1, NULL, 10) : -1;
    return minor >= 0 && minor < 256 ? PAPI_VERSION_NUMBER((int)major, (int)minor, 0, 0) : 0;
}

int pg_library_named_version(void) {
    return version_in(library_path);
}

pg_function pg_find_function(void *from, const char *name) {
    void *address = dlsym(from, name);
    pg_function function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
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

static void *open_in(const char *root, const char *const *folders, size_t folder_count,
                     int version) {
    void *opened = NULL;
    char ending[32] = "*", pattern[96];
    if (version) {
        snprintf(ending, sizeof ending, ".%d.%d", PAPI_VERSION_MAJOR(version),
                 PAPI_VERSION_MINOR(version));
    }
    for (size_t folder = 0; folder < folder_count && !opened; folder++) {
        snprintf(pattern, sizeof pattern, "%s/libpapi.so%s", folders[folder], ending);
        opened = open_matching(root, pattern);
    }
    return opened;
}

/* Any release will do as a last resort: initialising it then tells the user what was found. */
static void *open_under(const char *root, const char *const *folders, size_t folder_count) {
    void *opened = open_in(root, folders, folder_count, PG_BUILT_VERSION);
    for (const pg_adapter *each = pg_adapters; !opened && each->version; each++) {
        opened = open_in(root, folders, folder_count, each->version);
    }
    return opened ? opened : open_in(root, folders, folder_count, 0);
}

static void *open_release(int version) {
    char name[48];
    snprintf(name, sizeof name, "libpapi.so.%d.%d", PAPI_VERSION_MAJOR(version),
             PAPI_VERSION_MINOR(version));
    return open_library(name);
}

static void *open_newest(bool only_served) {
    void *opened = NULL;
    for (int release = (MAJOR + 3) * 10; release >= 50 && !opened; release--) {
        int version = PAPI_VERSION_NUMBER(release / 10, release % 10, 0, 0);
        opened = only_served && !pg_serves(version) ? NULL : open_release(version);
    }
    return opened;
}

/* After the header's own release comes the one that a linker would choose, if it can be used. */
static void *open_on_loader_path(void) {
    void *opened = PAPIGEN_USE_PAPI_H ? open_release(PG_BUILT_VERSION) : NULL;
    if (opened) {
        return opened;
    }
    void *usual = open_library("libpapi.so");
    char path[PATH_MAX] = "";
    if (usual) {
        find_path(usual, path);
    } else {
        snprintf(complaint, sizeof complaint, "%s", dlerror());
    }
    if (usual && (!version_in(path) || pg_serves(version_in(path)))) {
        return usual;
    }
    opened = open_newest(true);
    if (opened && usual) {
        dlclose(usual);
    }
    return opened ? opened : usual ? usual : open_newest(false);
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
    if ((prefix && prefix[0]) || PAPIGEN_PAPI_PREFIX[0]) {
        place = prefix && prefix[0] ? "under PAPI_DIR=" : "under the build's PAPI_DIR, ";
        folder = prefix && prefix[0] ? prefix : PAPIGEN_PAPI_PREFIX;
        opened = open_under(folder, prefix_folders, COUNT(prefix_folders));
    } else if (PAPIGEN_PAPI_LIBDIR[0]) {
        folder = PAPIGEN_PAPI_LIBDIR;
        opened = open_under(folder, same_folder, 1);
        /* A library there that fails to load is an error. If it is missing, look elsewhere. */
        place = complaint[0] ? "in " : "on the loader's path or in ";
        opened = opened || complaint[0] ? opened : open_on_loader_path();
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
                       "these bindings need PAPI %s, and found no PAPI %s%s%s%s%s",
                       pg_served_releases(), place, folder, complaint[0] ? " (" : "", complaint,
                       complaint[0] ? ")" : "");
    }
    library = opened;
    find_path(library, library_path);
    pg_papi_bind(find_symbol);
    stay_loaded();
    return PAPI_OK;
}

int pg_fail_release(papigen_error *error, const char *call, const char *misfit) {
    char found[48] = "another release";
    int version = misfit ? pg_loaded_version() : pg_library_named_version();
    if (version) {
        snprintf(found, sizeof found, "PAPI %d.%d", PAPI_VERSION_MAJOR(version),
                 PAPI_VERSION_MINOR(version));
    }
    return pg_fail(error, PAPI_ENOINIT, call, rebuild,
                   "these bindings need PAPI %s, and found %s at %s%s%s%s", pg_served_releases(),
                   found, library_path, misfit ? ", whose " : "", misfit ? misfit : "",
                   misfit ? " is not as they know it" : "");
}
