/* Comes between libpapi and mmap. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sampler/ring.h"

#include "libpapi/patches.h"

#include <sys/mman.h>

typedef void *(*mmap_function)(void *, size_t, int, int, int, off_t);

static pg_function real_mmap;
static _Thread_local bool is_watching;
static bool has_failed;
static const pg_ring *last_mapped;

static void *watch_mmap(void *place, size_t size, int access, int flags, int file, off_t offset) {
    void *memory = ((mmap_function)real_mmap)(place, size, access, flags, file, offset);
    if (memory == MAP_FAILED && is_watching) {
        has_failed = true;
        return mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (is_watching && (flags & MAP_SHARED)) {
        last_mapped = memory;
    }
    return memory;
}

void pg_ring_watch(void) {
    pg_patch_apply(PG_PATCH_MMAP, (pg_function)watch_mmap, &real_mmap);
    is_watching = true;
    has_failed = false;
    last_mapped = NULL;
}

int pg_ring_check(const char *call, papigen_error *error) {
    is_watching = false;
    if (has_failed) {
        return pg_fail(error, PAPI_ENOMEM, call,
                       "Sample fewer threads at once, or raise `ulimit -l` or "
                       "kernel.perf_event_mlock_kb.",
                       "this user has no locked memory left for the kernel's buffer of samples");
    }
    return pg_patch_require(PG_PATCH_MMAP, NULL, call, error);
}

/* Linux before 4.1 does not give a buffer's size. */
const pg_ring *pg_ring_last_mapped(void) {
    return last_mapped && last_mapped->data_size ? last_mapped : NULL;
}

bool pg_ring_is_full(const pg_ring *ring) {
    enum { LONGEST_RECORD = 64 }; /* a sample, behind a note of earlier losses */
    uint64_t used = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) - ring->data_tail;
    return used + LONGEST_RECORD >= ring->data_size;
}
