#define _GNU_SOURCE
#include "libpapi/own_regions_output.h"

#include "base/lock.h"
#include "libpapi/patches.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char folder[PATH_MAX];
/* The exit handler that libpapi tried to install. */
static void (*write_results)(void *);
static bool expects_handler;
static pg_function real_atexit;

static int keep_exit_handler(void (*handler)(void *), void *argument, void *module) {
    if (pg_holds_lock() && expects_handler) {
        expects_handler = false;
        write_results = handler;
        return 0;
    }
    return ((int (*)(void (*)(void *), void *, void *))real_atexit)(handler, argument, module);
}

/* libpapi checks none of its writes, and picks the file's name by itself. */
static bool has_whole_file(time_t since) {
    DIR *listing = opendir(folder);
    bool is_found = false;
    for (const struct dirent *entry; listing && !is_found && (entry = readdir(listing));) {
        char end[3] = "";
        struct stat facts;
        int file = openat(dirfd(listing), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        is_found = file >= 0 && fstat(file, &facts) == 0 && facts.st_mtime >= since &&
                   pread(file, end, 2, facts.st_size - 2) == 2 && strchr(end, '}');
        if (file >= 0) {
            close(file);
        }
    }
    if (listing) {
        closedir(listing);
    }
    return is_found;
}

/* Why no file can be made in the folder, which need not exist yet, or 0. It makes nothing, because
 * libpapi would move an existing folder aside. */
static int obstacle(const char *wanted) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", wanted);
    struct stat status;
    while (stat(path, &status) != 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOENT || strcmp(path, ".") == 0 || strcmp(path, "/") == 0) {
            return errno;
        }
        if (slash) {
            slash[slash == path] = '\0';
        } else {
            snprintf(path, sizeof path, ".");
        }
    }
    return !S_ISDIR(status.st_mode)                                  ? ENOTDIR
           : faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) != 0 ? errno
                                                                     : 0;
}

static int fail_to_write(int why, const char *call, papigen_error *error) {
    return pg_fail(error, PAPI_ESYS, call,
                   "Set PAPI_OUTPUT_DIRECTORY to a folder that can be written and has room.",
                   "the results of PAPI's own regions cannot be written in %.300s (%s)", folder,
                   why ? strerror(why) : "libpapi made no file");
}

int pg_own_output_prepare(const char *call, papigen_error *error) {
    static const char leaf[] = "/papi_hl_output";
    char current[PATH_MAX];
    const char *parent = getenv("PAPI_OUTPUT_DIRECTORY");
    /* libpapi would crash in a working folder that has been removed. */
    if (!parent && !(parent = getcwd(current, sizeof current))) {
        int why = errno;
        snprintf(folder, sizeof folder, "the working folder");
        return fail_to_write(why, call, error);
    }
    bool fits = (size_t)snprintf(folder, sizeof folder, "%s%s", parent, leaf) < sizeof folder;
    int why = fits ? obstacle(folder) : ENAMETOOLONG;
    /* The folder of an earlier run is moved aside, whoever's it is. */
    if (why && (why != EACCES || obstacle(parent) != 0)) {
        return fail_to_write(why, call, error);
    }
    expects_handler = pg_patch_apply(PG_PATCH_ATEXIT, (pg_function)keep_exit_handler, &real_atexit);
    return PAPI_OK;
}

void pg_own_output_settle(void) {
    expects_handler = false;
}

bool pg_own_output_is_libpapis(void) {
    return !write_results;
}

int pg_own_output_check(const char *call, papigen_error *error) {
    if (!write_results) {
        pg_patch_note(PG_PATCH_ATEXIT, false);
        return pg_patch_require(PG_PATCH_ATEXIT, NULL, call, error);
    }
    int why = obstacle(folder);
    return why ? fail_to_write(why, call, error) : PAPI_OK;
}

int pg_own_output_write(const char *call, papigen_error *error) {
    enum { CLOCK_SKEW_SECONDS = 600 }; /* of a file server */
    time_t start = time(NULL);
    errno = 0;
    write_results(NULL);
    int why = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO ? errno : 0;
    return why || !has_whole_file(start - CLOCK_SKEW_SECONDS) ? fail_to_write(why, call, error)
                                                              : PAPI_OK;
}
