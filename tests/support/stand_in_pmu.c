/* For LD_PRELOAD: answers requests for the kernel's generic hardware events with the task clock.
 * So presets count with no PMU, and libpapi, which tests attaching with such an event, attaches.
 * With STAND_IN_PMU_GROUP=N, it refuses a group of more than N events, as a real PMU does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef long (*syscall_function)(long, ...);

static int fits_in_group(int leader) {
    static _Thread_local long members;
    const char *limit = getenv("STAND_IN_PMU_GROUP");
    members = leader < 0 ? 1 : members + 1;
    return !limit || members <= strtol(limit, NULL, 10);
}

__attribute__((visibility("default"), no_sanitize("address", "thread"))) long syscall(long number,
                                                                                      ...) {
    static syscall_function real;
    if (!real) {
        void *address = dlsym(RTLD_NEXT, "syscall");
        memcpy(&real, &address, sizeof real);
    }
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++) {
        arguments[i] = va_arg(list, long);
    }
    va_end(list);
    struct perf_event_attr request = {0};
    if (number == SYS_perf_event_open) {
        const struct perf_event_attr *asked = (const void *)arguments[0];
        size_t size = asked->size ? asked->size : PERF_ATTR_SIZE_VER0;
        request.size = size < sizeof request ? size : sizeof request;
        memcpy(&request, asked, request.size);
        if (request.type == PERF_TYPE_HARDWARE) {
            request.type = PERF_TYPE_SOFTWARE;
            request.config = PERF_COUNT_SW_TASK_CLOCK;
            arguments[0] = (long)&request;
        }
        if (!fits_in_group((int)arguments[3])) {
            errno = EINVAL;
            return -1;
        }
    }
    return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}
