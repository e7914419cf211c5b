#define _GNU_SOURCE
#include "profile/origins.h"

#include "base/clocks.h"
#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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
    enum { FIELDS_AFTER_NAME = 20, SHORT_SECONDS = 10 };
    char path[64], line[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    const char *field = pg_read_line(AT_FDCWD, path, line, sizeof line) ? strrchr(line, ')') : NULL;
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++) {
        field = strchr(field + 1, ' ');
    }
    time_t booted = time(NULL) - pg_clock_ns(CLOCK_BOOTTIME) / 1000000000;
    return field ? booted + strtoll(field, NULL, 10) / sysconf(_SC_CLK_TCK) - 2 /* for rounding */
                 : time(NULL) - SHORT_SECONDS;
}

void pg_origin_note_process(pg_origin *origin, int process) {
    char path[64], line[256];
    *origin = (pg_origin){NULL, process, -1, geteuid(), start_of(process)};
    snprintf(path, sizeof path, "/proc/%d/status", process);
    FILE *status = fopen(path, "re");
    while (status && fgets(line, sizeof line, status)) {
        const char *last = strrchr(line, '\t');
        if (last && strncmp(line, "NSpid:", strlen("NSpid:")) == 0) {
            origin->process = (int)strtol(last, NULL, 10);
        } else if (last && strncmp(line, "Uid:", strlen("Uid:")) == 0) {
            origin->user = (uid_t)strtoul(last, NULL, 10);
        }
    }
    if (status) {
        fclose(status);
    }
    struct stat its, ours;
    snprintf(path, sizeof path, "/proc/%d/root/tmp", process);
    if (stat(path, &its) == 0 &&
        (stat("/tmp", &ours) != 0 || its.st_dev != ours.st_dev || its.st_ino != ours.st_ino)) {
        origin->folder = open(path, O_PATH | O_CLOEXEC);
    }
}

FILE *pg_origin_open_map(const pg_origin *origin) {
    char path[64];
    snprintf(path, sizeof path, "%sperf-%d.map", origin->folder < 0 ? "/tmp/" : "",
             origin->process);
    int file = openat(origin->folder < 0 ? AT_FDCWD : origin->folder, path,
                      O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat facts;
    bool is_its_own = file >= 0 && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) &&
                      facts.st_uid == origin->user && facts.st_mtime >= origin->started;
    FILE *map = is_its_own ? fdopen(file, "r") : NULL;
    if (!map && file >= 0) {
        close(file);
    }
    return map;
}
