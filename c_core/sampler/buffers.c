#define _GNU_SOURCE
#include "sampler/buffers.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { KIB = 1024, SMALLEST = 16 * KIB, USUAL_FOR_EACH_CPU = 512 * KIB, MOST_IN_ALL = 8192 * KIB };

static size_t mapped_bytes;

/* The kernel allows a user some for each CPU, and each process its `ulimit -l` besides. */
static size_t budget(void) {
    static size_t of_cpus; /* kept, because every stop asks, and sysconf reads a file */
    if (of_cpus == 0) {
        of_cpus = USUAL_FOR_EACH_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    }
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t most = of_cpus > MOST_IN_ALL ? of_cpus : MOST_IN_ALL;
    return limit.rlim_cur < most - of_cpus ? limit.rlim_cur + of_cpus : most;
}

size_t pg_buffer_size(size_t wanted, size_t count) {
    size_t all = budget(), left = all > mapped_bytes ? all - mapped_bytes : 0;
    size_t size = getpagesize() > 2 * SMALLEST ? (size_t)getpagesize() : 2 * SMALLEST;
    while (size < wanted && 2 * size <= left / (count > 1 ? 2 * count : 4)) {
        size *= 2;
    }
    return size;
}

bool pg_buffers_are_scarce(void) {
    return mapped_bytes > budget();
}

int pg_buffer_map(pg_buffer *buffer, int descriptor, size_t size) {
    for (;; size /= 2) {
        void *page = mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED,
                          descriptor, 0);
        if (page != MAP_FAILED) {
            *buffer = (pg_buffer){.page = page, .descriptor = descriptor, .size = size};
            mapped_bytes += size;
            return 0;
        }
        if (errno != EPERM && errno != ENOMEM) {
            return errno;
        }
        if (size <= SMALLEST || size <= (size_t)getpagesize()) {
            return ENOBUFS;
        }
    }
}

void pg_buffer_unmap(pg_buffer *buffer, bool is_inherited) {
    if (buffer->page && !is_inherited) {
        munmap(buffer->page, (size_t)getpagesize() + buffer->size);
    }
    mapped_bytes -= buffer->size;
    *buffer = (pg_buffer){0};
}

void pg_buffer_catch_up(pg_buffer *buffer) {
    if (buffer->page) {
        buffer->head = __atomic_load_n(&buffer->page->data_head, __ATOMIC_ACQUIRE);
    }
}

static const char *data_of(const pg_buffer *buffer) {
    return (const char *)buffer->page + buffer->page->data_offset;
}

uint64_t pg_buffer_word(const pg_buffer *buffer, size_t number) {
    uint64_t word;
    memcpy(&word, data_of(buffer) + ((buffer->tail + number * sizeof word) & (buffer->size - 1)),
           sizeof word);
    return word;
}

struct perf_event_header pg_buffer_header(const pg_buffer *buffer) {
    struct perf_event_header header;
    uint64_t word = pg_buffer_word(buffer, 0);
    memcpy(&header, &word, sizeof header);
    return header;
}

static void move_tail(pg_buffer *buffer, uint64_t tail) {
    buffer->tail = tail;
    __atomic_store_n(&buffer->page->data_tail, tail, __ATOMIC_RELEASE);
}

void pg_buffer_take(pg_buffer *buffer, uint64_t words[PG_LONGEST_RECORD_WORDS]) {
    size_t size = pg_buffer_header(buffer).size, start = buffer->tail & (buffer->size - 1);
    size_t before_end = size < buffer->size - start ? size : buffer->size - start;
    memcpy(words, data_of(buffer) + start, before_end);
    memcpy((char *)words + before_end, data_of(buffer), size - before_end);
    move_tail(buffer, size ? buffer->tail + size : buffer->head);
}

void pg_buffer_discard(pg_buffer *buffer) {
    if (buffer->page) {
        pg_buffer_catch_up(buffer);
        move_tail(buffer, buffer->head);
    }
}
