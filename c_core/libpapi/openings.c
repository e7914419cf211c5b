/* libpapi opens counters through syscall(), and reopens them at will, so they are followed there.
 * Calls made without the lock are the host program's, and pass through untouched. */
#define _GNU_SOURCE
#include "libpapi/openings.h"

#include "base/lock.h"
#include "libpapi/patches.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static pg_function real_syscall;
static pg_function real_close;
static bool sees_closing;
static uint64_t *openers; /* for each descriptor, the serial of its thread, or 0 */
static size_t capacity;
static int refusal;
static struct perf_event_attr last_request;

static void remember(size_t descriptor) {
    if (descriptor >= capacity) {
        size_t larger = 2 * descriptor + 1024;
        uint64_t *grown = realloc(openers, larger * sizeof *grown);
        if (!grown) {
            return;
        }
        memset(grown + capacity, 0, (larger - capacity) * sizeof *grown);
        openers = grown;
        capacity = larger;
    }
    openers[descriptor] = pg_thread_serial();
}

/* libpapi asks the kernel to wake whoever polls a sampled event, at every sample. Nobody does, and
 * signals come regardless. For a paced clock the wake-up would cost as much as the sample. */
static void drop_wake_ups(struct perf_event_attr *request) {
    if (request->type == PERF_TYPE_SOFTWARE && (request->config == PERF_COUNT_SW_TASK_CLOCK ||
                                                request->config == PERF_COUNT_SW_CPU_CLOCK)) {
        request->wakeup_events = 0;
    }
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
    struct perf_event_attr *request = (void *)arguments[0];
    if (is_ours) {
        drop_wake_ups(request);
        arguments[4] |= (long)PERF_FLAG_FD_CLOEXEC;
    }
    long result = ((long (*)(long, ...))real_syscall)(
        number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    if (is_ours && result < 0) {
        refusal = errno;
    } else if (is_ours) {
        memcpy(&last_request, request, PERF_ATTR_SIZE_VER0);
        if (sees_closing) {
            remember((size_t)result);
        }
    }
    return result;
}

static int watch_close(int descriptor) {
    if (pg_holds_lock() && (size_t)descriptor < capacity) {
        openers[descriptor] = 0;
    }
    return ((int (*)(int))real_close)(descriptor);
}

void pg_openings_watch(void) {
    sees_closing = pg_patch_apply(PG_PATCH_CLOSE, (pg_function)watch_close, &real_close);
    pg_patch_apply(PG_PATCH_SYSCALL, (pg_function)watch_syscall, &real_syscall);
}

int pg_openings_take_refusal(void) {
    int taken = refusal;
    refusal = 0;
    return taken;
}

const struct perf_event_attr *pg_openings_last_request(void) {
    return &last_request;
}

/* The host may have had libpapi close one and reused its number, as by unregistering a thread. */
static bool is_counter(int descriptor) {
    uint64_t id = 0;
    return ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0;
}

/* One that has lost its counter reads as an empty file does. */
void pg_openings_revive(void) {
    for (size_t descriptor = 0; descriptor < capacity; descriptor++) {
        char byte = 0;
        if (openers[descriptor] == pg_thread_serial() && is_counter((int)descriptor) &&
            read((int)descriptor, &byte, 1) == 0) {
            ioctl((int)descriptor, PERF_EVENT_IOC_ENABLE, 0);
        }
    }
}

void pg_openings_close_all(void) {
    for (size_t descriptor = 0; descriptor < capacity; descriptor++) {
        if (openers[descriptor] && is_counter((int)descriptor)) {
            close((int)descriptor);
        }
        openers[descriptor] = 0;
    }
}
