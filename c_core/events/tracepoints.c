#define _GNU_SOURCE
#include "events/tracepoints.h"

#include "base/files.h"
#include "events/spelling.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>

static bool find_tracefs(char path[PATH_MAX]) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    struct mntent mount;
    char line[PATH_MAX];
    bool is_found = false;
    while (mounts && !is_found && getmntent_r(mounts, &mount, line, sizeof line)) {
        is_found = strcmp(mount.mnt_type, "tracefs") == 0;
        snprintf(path, PATH_MAX, "%s", mount.mnt_dir);
    }
    if (mounts) {
        endmntent(mounts);
    }
    return is_found;
}

/* Adds to the path its entry that `name` starts with, in any case, and moves `name` past that. */
static int descend(char path[PATH_MAX], const char **name) {
    size_t length = strcspn(*name, ":");
    DIR *folder = opendir(path);
    int status = !folder && errno == EACCES ? EACCES : ENOENT;
    for (const struct dirent *entry; folder && status != 0 && (entry = readdir(folder));) {
        if (entry->d_name[0] != '.' && strlen(entry->d_name) == length &&
            strncasecmp(entry->d_name, *name, length) == 0) {
            snprintf(path + strlen(path), PATH_MAX - strlen(path), "/%s", entry->d_name);
            status = 0;
        }
    }
    if (folder) {
        closedir(folder);
    }
    *name += length + ((*name)[length] == ':');
    return status;
}

int pg_tracepoint_encode(const char *name, pg_encoding *encoding) {
    char path[PATH_MAX], id[32];
    const char *events = "events";
    if (!pg_has_prefix(name, "perf::") || !strchr(name += strlen("perf::"), ':')) {
        return ENOENT;
    }
    int status = find_tracefs(path) ? descend(path, &events) : ENODEV;
    status = status ? status : descend(path, &name);
    status = status ? status : descend(path, &name);
    if (status != 0) {
        return status;
    }
    snprintf(path + strlen(path), sizeof path - strlen(path), "/id");
    if (!pg_read_line(AT_FDCWD, path, id, sizeof id)) {
        return errno == EACCES ? EACCES : ENOENT;
    }
    *encoding = (pg_encoding){
        .request = {.type = PERF_TYPE_TRACEPOINT, .config = strtoull(id, NULL, 10)}, .cpu = -1};
    return pg_read_domains(name, &encoding->request) ? 0 : ENOENT;
}
