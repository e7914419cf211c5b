#define _GNU_SOURCE
#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int pg_descriptors_open(struct perf_event_attr request) {
    request.size = sizeof request;
    request.disabled = true;
    return (int)syscall(SYS_perf_event_open, &request, 0L, -1L, -1L, PERF_FLAG_FD_CLOEXEC);
}

/* The kernel gives out the lowest free number, so the newest one tells how many are in use. */
static bool are_plentiful(int newest) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)newest < limit.rlim_cur / 4;
}

int pg_descriptors_open_spare(struct perf_event_attr request) {
    int opened = pg_descriptors_open(request);
    if (opened >= 0 && !are_plentiful(opened)) {
        close(opened);
        return -1;
    }
    return opened;
}

bool pg_descriptors_are_left(void) {
    enum { NEEDED = 3 };
    int opened[NEEDED];
    size_t count = 0;
    while (count < NEEDED && (opened[count] = open("/", O_PATH | O_CLOEXEC)) >= 0) {
        count++;
    }
    bool are_left = count == NEEDED || (errno != EMFILE && errno != ENFILE);
    while (count > 0) {
        close(opened[--count]);
    }
    return are_left;
}
