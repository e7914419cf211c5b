#define _GNU_SOURCE
#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int pg_descriptors_open_for(struct perf_event_attr request, int thread, int cpu, int leader) {
    request.size = sizeof request;
    return (int)syscall(SYS_perf_event_open, &request, (long)thread, (long)cpu, (long)leader,
                        PERF_FLAG_FD_CLOEXEC);
}

int pg_descriptors_open(struct perf_event_attr request) {
    request.disabled = true;
    return pg_descriptors_open_for(request, 0, -1, -1);
}

size_t pg_descriptors_allowance(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (size_t)(limit.rlim_cur / 4) : 0;
}

size_t pg_descriptors_lowest_free(void) {
    int lowest = open("/", O_PATH | O_CLOEXEC);
    if (lowest >= 0) {
        close(lowest);
    }
    return (size_t)lowest;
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
