#define _GNU_SOURCE
#include "profile/file_copy.h"

#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096 };

/* By the thread's ID, since the first thread may have ended. One call moves at most 2 GB. */
bool pg_read_mapped(void *to, const void *from, size_t size) {
    for (size_t done = 0; done < size;) {
        struct iovec own = {(char *)to + done, size - done};
        struct iovec mapped = {(char *)from + done, size - done};
        ssize_t count = process_vm_readv((pid_t)pg_thread_tid(), &own, 1, &mapped, 1, 0);
        if (count <= 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

int pg_check_reading(const char *call, papigen_error *error) {
    char from = 0, to = 0;
    return pg_read_mapped(&to, &from, 1)
               ? PAPI_OK
               : pg_fail(
                     error, errno == ENOSYS ? PAPI_ENOSUPP : PAPI_EPERM, call,
                     "Allow process_vm_readv in the seccomp profile: for Docker, add `--cap-add "
                     "SYS_PTRACE`.",
                     "a profiler reads modules with process_vm_readv, which is refused here (%s)",
                     strerror(errno));
}

static void *map(size_t size, int access, int flags, int descriptor) {
    void *bytes = mmap(NULL, size, access, MAP_PRIVATE | MAP_NORESERVE | flags, descriptor, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static bool make_room(pg_file_copy *copy) {
    copy->bytes = map(copy->size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS, -1);
    if (copy->bytes) {
        madvise(copy->bytes, copy->size, MADV_NOHUGEPAGE); /* most of it stays empty */
    }
    copy->has_page = calloc(copy->size / PAGE + 1, sizeof *copy->has_page);
    return copy->source && copy->bytes && copy->has_page;
}

bool pg_copy_of_memory(pg_file_copy *copy, const void *source, size_t size) {
    *copy = (pg_file_copy){.source = source, .size = size, .descriptor = -1};
    return make_room(copy);
}

bool pg_copy_open(pg_file_copy *copy, const char *path) {
    *copy = (pg_file_copy){.descriptor = -1};
    /* The sampled program chose the path, and merely opening a device or a pipe has effects. */
    if (stat(path, &copy->facts) != 0 || !S_ISREG(copy->facts.st_mode)) {
        return false;
    }
    copy->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (copy->descriptor < 0 || fstat(copy->descriptor, &copy->facts) != 0 ||
        !S_ISREG(copy->facts.st_mode)) {
        return false;
    }
    copy->size = (size_t)copy->facts.st_size;
    copy->source = map(copy->size, PROT_READ, 0, copy->descriptor);
    return make_room(copy);
}

void pg_copy_close(pg_file_copy *copy) {
    if (copy->descriptor >= 0) {
        close(copy->descriptor);
    }
    if (copy->source && S_ISREG(copy->facts.st_mode)) {
        munmap((void *)copy->source, copy->size);
    }
    if (copy->bytes) {
        munmap(copy->bytes, copy->size);
    }
    free(copy->has_page);
}

/* Tells of the file as it is now, unless it is out of reach. */
static bool look_again(const pg_file_copy *copy, int descriptor, struct stat *now) {
    return (descriptor >= 0 ? fstat(descriptor, now) == 0
                            : copy->path && stat(copy->path, now) == 0) &&
           now->st_ino == copy->facts.st_ino && now->st_dev == copy->facts.st_dev;
}

/* Descriptors are scarce, so only a file that can change with no path of ours keeps one. */
void pg_copy_set_path(pg_file_copy *copy, const char *path) {
    copy->path = path;
    if (copy->descriptor >= 0 &&
        (!copy->facts.st_nlink || look_again(copy, -1, &(struct stat){0}))) {
        close(copy->descriptor);
        copy->descriptor = -1;
    }
}

bool pg_copy_is_intact(const pg_file_copy *copy) {
    struct stat now;
    const struct stat *then = &copy->facts;
    return !look_again(copy, copy->descriptor, &now) ||
           (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == then->st_mtim.tv_nsec);
}

/* A write changes the file's time first, so looking afterwards tells whether the pages are good. */
static bool fetch_pages(const pg_file_copy *copy, size_t first, size_t end) {
    size_t start = first * PAGE, size = (end * PAGE < copy->size ? end * PAGE : copy->size) - start;
    bool is_good =
        pg_read_mapped(copy->bytes + start, copy->source + start, size) && pg_copy_is_intact(copy);
    memset(copy->has_page + first, is_good, end - first);
    return is_good;
}

bool pg_copy_fetch(const pg_file_copy *copy, uint64_t offset, uint64_t size) {
    bool is_good = offset <= copy->size && size <= copy->size - offset;
    size_t end = (offset + size + PAGE - 1) / PAGE;
    for (size_t page = offset / PAGE; is_good && page < end; page++) {
        size_t first = page;
        while (page < end && !copy->has_page[page]) {
            page++;
        }
        is_good = page == first || fetch_pages(copy, first, page);
    }
    return is_good;
}

bool pg_copy_read(const pg_file_copy *copy, uint64_t offset, void *bytes, size_t size) {
    bool is_good = pg_copy_fetch(copy, offset, size);
    if (is_good) {
        memcpy(bytes, copy->bytes + offset, size);
    }
    return is_good;
}

uint64_t pg_copy_find(const pg_file_copy *copy, const void *wanted, size_t size) {
    unsigned char window[4 * PAGE];
    for (size_t at = 0; at < copy->size; at += sizeof window - size) {
        size_t length = copy->size - at < sizeof window ? copy->size - at : sizeof window;
        const unsigned char *found = pg_read_mapped(window, copy->source + at, length)
                                         ? memmem(window, length, wanted, size)
                                         : NULL;
        if (found) {
            return at + (size_t)(found - window);
        }
    }
    return 0;
}
