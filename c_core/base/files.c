#define _GNU_SOURCE
#include "base/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The static functions here give 0 or an errno. */

enum { MOST_LINKS = 40, MOST_ATTEMPTS = 100 };

static int write_all(int file, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno != EINTR) {
            return errno;
        }
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return 0;
}

static int close_after(int file, int failure) {
    return close(file) != 0 && !failure ? errno : failure;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath, this accepts a link to a file that is still to be made. */
static int follow_links(const char *path, char target[PATH_MAX]) {
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX) {
        return ENAMETOOLONG;
    }
    for (int links = 0; links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(target, next, sizeof next);
        if (length <= 0) {
            return 0;
        }
        int kept = next[0] == '/' ? 0 : folder_length(target);
        if (kept + length >= PATH_MAX) {
            return ENAMETOOLONG;
        }
        memcpy(target + kept, next, (size_t)length);
        target[kept + length] = '\0';
    }
    return ELOOP;
}

/* mkstemp would ignore the umask. The clock tells apart equal pids on a shared file system. */
static int create_beside(const char *target, char temporary[PATH_MAX], int *file) {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        if (snprintf(temporary, PATH_MAX, "%.*s.papigen-%ld-%ld.tmp", folder_length(target), target,
                     (long)getpid(), now.tv_nsec + attempt) >= PATH_MAX) {
            return ENAMETOOLONG;
        }
        *file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (*file >= 0 || errno != EEXIST) {
            return *file >= 0 ? 0 : errno;
        }
    }
    return EEXIST;
}

static int replace(const char *path, const struct stat *old, const void *bytes, size_t size) {
    char target[PATH_MAX], temporary[PATH_MAX];
    int file = -1;
    int failure = follow_links(path, target);
    if (failure || (failure = create_beside(target, temporary, &file))) {
        return failure;
    }
    if (old) {
        (void)fchmod(file, old->st_mode & 0777); /* Not every file system has permissions. */
    }
    failure = write_all(file, bytes, size);
    if (!failure && fsync(file) != 0 && errno != EINVAL) {
        failure = errno;
    }
    failure = close_after(file, failure);
    if (!failure && rename(temporary, target) != 0) {
        failure = errno;
    }
    if (failure) {
        unlink(temporary);
    }
    return failure;
}

/* As for /dev/stdout when the output is redirected to a file, which must not be replaced. */
static int own_stream(const struct stat *file) {
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct stat own;
        if (fstat(stream, &own) == 0 && own.st_dev == file->st_dev && own.st_ino == file->st_ino) {
            return stream;
        }
    }
    return -1;
}

static int write_to(const char *path, const void *bytes, size_t size) {
    struct stat old;
    if (stat(path, &old) != 0) {
        return errno == ENOENT ? replace(path, NULL, bytes, size) : errno;
    }
    int stream = own_stream(&old);
    if (stream >= 0) {
        return write_all(stream, bytes, size);
    }
    if (S_ISREG(old.st_mode)) {
        return access(path, W_OK) == 0 ? replace(path, &old, bytes, size) : errno;
    }
    int file = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return file < 0 ? errno : close_after(file, write_all(file, bytes, size));
}

int pg_write_file(const char *path, const void *bytes, size_t size, const char *call,
                  papigen_error *error) {
    if (!*path) {
        return pg_fail(error, PAPI_EINVAL, call, "Name a file.", "the path is empty");
    }
    int failure = write_to(path, bytes, size);
    if (!failure) {
        return 0;
    }
    char reason[128];
    pg_text shown = {0};
    pg_text_printable(&shown, path);
    pg_fail(error, PAPI_ESYS, call, "Nothing is lost: mend that or choose another path, and retry.",
            "cannot write %.380s: %s", pg_text_string(&shown),
            failure == ENOENT ? "its folder does not exist"
                              : strerror_r(failure, reason, sizeof reason));
    pg_text_free(&shown);
    return PAPI_ESYS;
}

bool pg_read_line(int folder, const char *path, char *line, size_t size) {
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    ssize_t length = read(file, line, size - 1);
    close(file);
    line[length > 0 ? length : 0] = '\0';
    line[strcspn(line, "\n")] = '\0';
    return length >= 0;
}
