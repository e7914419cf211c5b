#define _GNU_SOURCE
#include "sampler/mapped.h"

#include "base/text.h"
#include "profile/go_table.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <time.h>

/* A line is START-END PERMISSIONS OFFSET DEVICE INODE PATH. */
void pg_mapped_each(int process, pg_mapped_visitor *visit, void *context) {
    char path[64], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/maps", process);
    FILE *file = fopen(path, "re");
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        char *next = line;
        line[strcspn(line, "\n")] = '\0';
        pg_mapped mapped = {.start = strtoull(next, &next, 16)};
        mapped.size = strtoull(next + 1, &next, 16) - mapped.start;
        if (strlen(next) > strlen(" r-xp ") && next[3] == 'x' && mapped.start <= INT64_MAX) {
            mapped.file_offset = strtoull(next + strlen(" r-xp "), &next, 16);
            next += strspn(next, " ");
            mapped.inode = strtoull(next + strcspn(next, " "), &next, 10);
            mapped.path = next + strspn(next, " ");
            visit(context, process, &mapped);
        }
    }
    free(line);
    if (file) {
        fclose(file);
    }
}

bool pg_mapped_is_module(const pg_mapped *mapped) {
    const char *path = mapped->path;
    return strcmp(path, "[vdso]") == 0 ||
           (path[0] == '/' && path[1] != '/' && !pg_has_prefix(path, "/memfd:") &&
            !pg_has_prefix(path, "/dev/zero") && !pg_has_prefix(path, "/anon_hugepage"));
}

/* An overlay may show another inode than the kernel's records do, so there it must be enough that
 * the file is not new. */
static bool is_old_in_overlay(const pg_elf *elf) {
    struct statfs system;
    return fstatfs(elf->copy.descriptor, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
           elf->copy.facts.st_ctime < time(NULL) - 1;
}

pg_elf *pg_mapped_open(int process, const pg_mapped *mapped) {
    if (mapped->path[0] != '/') {
        return mapped->start > UINT32_MAX ? pg_elf_open(NULL) : NULL; /* 32-bit code has its own */
    }
    char *mark = strrchr(mapped->path, ' ');
    bool is_deleted = mark && strcmp(mark, " (deleted)") == 0;
    if (is_deleted) {
        *mark = '\0';
    }
    /* The second needs privileges, and only the last works when the process has ended. */
    char paths[4][PATH_MAX + 32];
    snprintf(paths[0], sizeof *paths, "/proc/%d/root%s", process, mapped->path);
    snprintf(paths[1], sizeof *paths, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process,
             mapped->start, mapped->start + mapped->size);
    snprintf(paths[2], sizeof *paths, "/proc/%d/exe", process);
    snprintf(paths[3], sizeof *paths, "%s", mapped->path);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        pg_elf *elf = pg_elf_open(paths[i]);
        if (elf && (elf->copy.facts.st_ino == mapped->inode ||
                    (i == 0 && !is_deleted && is_old_in_overlay(elf)))) {
            pg_go_notice(elf);
            return elf;
        }
        pg_elf_close(elf);
    }
    return NULL;
}
