/* Work with a known answer, for hardware counters. */
#define _GNU_SOURCE
#include "instructions.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void run_instructions(long count) {
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #2; b.gt 1b" : "+r"(count) : : "cc");
#elif defined(__x86_64__)
    __asm__ volatile("1: sub $2, %0; jg 1b" : "+r"(count) : : "cc");
#else
    (void)count;
    abort(); /* This processor needs a loop of its own. */
#endif
}

int expects_pmu(void) {
    struct perf_event_attr request = {.type = PERF_TYPE_HARDWARE,
                                      .size = sizeof request,
                                      .config = PERF_COUNT_HW_INSTRUCTIONS,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1};
    long descriptor = syscall(SYS_perf_event_open, &request, 0, -1, -1, 0);
    if (descriptor >= 0) {
        close((int)descriptor);
        return 1;
    }
    int is_absent = errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP;
    return !is_absent || getenv("PAPIGEN_TEST_REQUIRE_PMU");
}
