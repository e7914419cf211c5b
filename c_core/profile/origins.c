#define _GNU_SOURCE
#include "profile/origins.h"

#include "base/clocks.h"
#include "base/family.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

pg_origin *pg_origin_of(pg_origins *origins, pg_id module) {
    while (module != PG_NONE && origins->count <= module) {
        pg_origin *grown = pg_grow(origins->items, origins->count, sizeof *grown);
        if (!grown) {
            return NULL;
        }
        origins->items = grown;
        grown[origins->count++] = (pg_origin){.folder = -1};
    }
    return module == PG_NONE ? NULL : &origins->items[module];
}

void pg_origins_free(pg_origins *origins) {
    for (size_t i = 0; i < origins->count; i++) {
        pg_elf_close(origins->items[i].file);
        if (origins->items[i].folder >= 0) {
            close(origins->items[i].folder);
        }
    }
    free(origins->items);
    *origins = (pg_origins){0};
}

/* If the process has ended, it was a short one. */
static time_t start_of(int process) {
    enum { SHORT_SECONDS = 10 };
    int64_t ticks = pg_stat_number(process, PG_STAT_START);
    time_t booted = time(NULL) - pg_clock_ns(CLOCK_BOOTTIME) / 1000000000;
    return ticks ? booted + ticks / sysconf(_SC_CLK_TCK) - 2 /* for rounding */
                 : time(NULL) - SHORT_SECONDS;
}

void pg_origin_note_process(pg_origin *origin, int process) {
    *origin = (pg_origin){.process = (int)pg_status_number(process, "NSpid:", process),
                          .folder = -1,
                          .user = (uid_t)pg_status_number(process, "Uid:", geteuid()),
                          .started = start_of(process)};
    char path[64];
    struct stat its, ours;
    snprintf(path, sizeof path, "/proc/%d/root/tmp", process);
    if (stat(path, &its) == 0 &&
        (stat("/tmp", &ours) != 0 || its.st_dev != ours.st_dev || its.st_ino != ours.st_ino)) {
        origin->folder = open(path, O_PATH | O_CLOEXEC);
    }
}

enum { MAP_PATH_SIZE = 64 };

/* Gives the folder that the path is relative to. */
static int find_map(const pg_origin *origin, char path[MAP_PATH_SIZE]) {
    snprintf(path, MAP_PATH_SIZE, "%sperf-%d.map", origin->folder < 0 ? "/tmp/" : "",
             origin->process);
    return origin->folder < 0 ? AT_FDCWD : origin->folder;
}

FILE *pg_origin_open_map(const pg_origin *origin) {
    char path[MAP_PATH_SIZE];
    int file = openat(find_map(origin, path), path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat facts;
    bool is_its_own = file >= 0 && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) &&
                      facts.st_uid == origin->user && facts.st_mtime >= origin->started;
    FILE *map = is_its_own ? fdopen(file, "r") : NULL;
    if (!map && file >= 0) {
        close(file);
    }
    return map;
}

void pg_origins_remove_our_maps(const pg_origins *origins) {
    for (size_t i = 0; i < origins->count; i++) {
        char path[MAP_PATH_SIZE];
        const pg_origin *origin = &origins->items[i];
        FILE *map =
            origin->is_map_ours && !origin->was_attached_to ? pg_origin_open_map(origin) : NULL;
        if (map) {
            fclose(map);
            unlinkat(find_map(origin, path), path, 0);
        }
    }
}
