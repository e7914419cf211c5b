/* Keeps the processes of a run, and those of an unknown launcher, from writing over each other's
 * reports and profiles. */
#define _GNU_SOURCE
#include "report/report.h"

#include "base/files.h"
#include "base/run.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file as this process last left it. A file's times are coarse, so its inode helps. */
typedef struct own_file {
    char *path;
    int64_t facts[3];
} own_file;
static void *own_files;

static int compare_paths(const void *one, const void *other) {
    return strcmp(((const own_file *)one)->path, ((const own_file *)other)->path);
}

/* Under the lock. Gives NULL if there is no such regular file, or no memory. */
static own_file *look_at(const char *path, int64_t facts[3]) {
    struct stat file;
    own_file key = {.path = realpath(path, NULL)}, *added = NULL;
    if (!key.path || stat(key.path, &file) != 0 || !S_ISREG(file.st_mode)) {
        free(key.path);
        return NULL;
    }
    facts[0] = file.st_mtim.tv_sec * INT64_C(1000000000) + file.st_mtim.tv_nsec;
    facts[1] = (int64_t)file.st_ino;
    facts[2] = getpid();
    own_file **found = tfind(&key, &own_files, compare_paths);
    if (!found && (added = malloc(sizeof *added))) {
        *added = key;
        if (tsearch(added, &own_files, compare_paths)) {
            return added;
        }
    }
    free(added);
    free(key.path);
    return found ? *found : NULL;
}

/* The program may have written a report's JSON by itself. */
static bool names_this_process(const char *path) {
    char host[HOST_NAME_MAX + 1] = "", own[128], start[8192] = "";
    gethostname(host, sizeof host - 1);
    snprintf(own, sizeof own, "{\"process\": %ld, \"host\": \"%s\"", (long)getpid(), host);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_named = file >= 0 && read(file, start, sizeof start - 1) > 0 && strstr(start, own);
    if (file >= 0) {
        close(file);
    }
    return is_named;
}

static bool is_collapsed_stack(const char *line) {
    const char *space = strrchr(line, ' ');
    return space && space[1] && !space[1 + strspn(space + 1, "0123456789")];
}

/* By the first line of each form. pprof's is gzip's mark. */
static bool is_an_output(const char *path) {
    static const char *const starts[] = {"{\"format\": ",   "rank,thread,region,", "Totals",
                                         "<!DOCTYPE html>", "papigen-profile\t",   "\x1f\x8b"};
    enum { LONGEST_STACK = 1 << 20 };
    char *line = malloc(LONGEST_STACK);
    bool is_read = line && pg_read_line(AT_FDCWD, path, line, LONGEST_STACK);
    bool is_one = is_read && (is_collapsed_stack(line) || strstr(line, " samples, one in every "));
    for (size_t i = 0; is_read && i < sizeof starts / sizeof *starts; i++) {
        is_one |= pg_has_prefix(line, starts[i]);
    }
    free(line);
    return is_one;
}

static bool is_anothers_output(const char *path) {
    int64_t facts[3];
    pg_lock();
    const own_file *known = look_at(path, facts);
    bool is_new = known && facts[0] >= pg_this_run()->earliest_ns &&
                  memcmp(known->facts, facts, sizeof facts) != 0;
    pg_leave();
    return is_new && is_an_output(path) && !names_this_process(path);
}

/* The program itself may hold the folder's lock, so this gives up in the end. */
static int lock_folder(const char *path) {
    enum { PATIENCE_MS = 2000 };
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int waited = 0; folder >= 0 && waited < PATIENCE_MS &&
                         flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         waited++) {
        usleep(1000);
    }
    return folder;
}

int pg_write_beside_others(pg_text *path, size_t extension, const pg_text *content,
                           const char *call, papigen_error *error) {
    int folder = lock_folder(pg_text_string(path));
    if (is_anothers_output(pg_text_string(path))) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        pg_text own = {0};
        pg_text_printf(&own, "%.*s.%.*s-%ld%s", (int)extension, path->bytes,
                       (int)strcspn(host, "./"), host, (long)getpid(), path->bytes + extension);
        pg_text_free(path);
        *path = own;
    }
    int status = path->failed ? pg_fail_memory(error, call)
                              : pg_write_file(pg_text_string(path), content->bytes, content->size,
                                              call, error);
    int64_t facts[3];
    pg_lock();
    own_file *written = status == 0 ? look_at(path->bytes, facts) : NULL;
    if (written) {
        memcpy(written->facts, facts, sizeof facts);
    }
    pg_leave();
    if (folder >= 0) {
        flock(folder, LOCK_UN);
        close(folder);
    }
    return status;
}
