/* libpapi opens counters through syscall(), and reopens them at will, so they are followed there.
 * Calls made without the lock are the host program's, and pass through untouched. */
#include "libpapi/openings.h"

#include "base/lock.h"
#include "libpapi/patches.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static pg_function real_syscall;
/* libpapi closes counters unseen, and the kernel's ID tells whether one is still the same. */
typedef struct opened {
    uint64_t thread; /* its opener's serial, or 0 */
    uint64_t id;
} opened;

static opened *openings; /* by descriptor */
static size_t capacity;
static int refusal;

/* Gives 0 for a descriptor that is no counter. */
static uint64_t id_of(size_t descriptor) {
    uint64_t id = 0;
    return ioctl((int)descriptor, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static void remember(size_t descriptor) {
    if (descriptor >= capacity) {
        size_t larger = 2 * descriptor + 1024;
        opened *grown = realloc(openings, larger * sizeof *grown);
        if (!grown) {
            return;
        }
        memset(grown + capacity, 0, (larger - capacity) * sizeof *grown);
        openings = grown;
        capacity = larger;
    }
    openings[descriptor] = (opened){pg_thread_serial(), id_of(descriptor)};
}

/* Like syscall() itself, it reads six arguments however many there are. */
__attribute__((no_sanitize_address)) static long watch_syscall(long number, ...) {
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++) {
        arguments[i] = va_arg(list, long);
    }
    va_end(list);
    bool is_ours = number == SYS_perf_event_open && pg_holds_lock();
    if (is_ours) {
        arguments[4] |= (long)PERF_FLAG_FD_CLOEXEC;
    }
    long result = ((long (*)(long, ...))real_syscall)(
        number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    if (is_ours && result < 0) {
        refusal = errno;
    } else if (is_ours) {
        remember((size_t)result);
    }
    return result;
}

void pg_openings_watch(void) {
    pg_patch_apply(PG_PATCH_SYSCALL, (pg_function)watch_syscall, &real_syscall);
}

int pg_openings_take_refusal(void) {
    int taken = refusal;
    refusal = 0;
    return taken;
}

static bool is_still_open(size_t descriptor) {
    return openings[descriptor].id && openings[descriptor].id == id_of(descriptor);
}

/* One that has lost its counter reads as an empty file does. */
void pg_openings_revive(void) {
    for (size_t descriptor = 0; descriptor < capacity; descriptor++) {
        char byte = 0;
        if (openings[descriptor].thread == pg_thread_serial() && is_still_open(descriptor) &&
            read((int)descriptor, &byte, 1) == 0) {
            ioctl((int)descriptor, PERF_EVENT_IOC_ENABLE, 0);
        }
    }
}

void pg_openings_close_all(void) {
    for (size_t descriptor = 0; descriptor < capacity; descriptor++) {
        if (is_still_open(descriptor)) {
            close((int)descriptor);
        }
        openings[descriptor] = (opened){0};
    }
}
