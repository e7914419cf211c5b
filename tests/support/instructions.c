/* Work with a known answer, and what the kernel itself says can be counted. */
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

/* The errno of opening the event, or 0. With a CPU of -1 it is opened for this thread. */
static int refusal_of(unsigned type, unsigned config, int with_kernel, int cpu) {
    struct perf_event_attr request = {.type = type,
                                      .size = sizeof request,
                                      .config = config,
                                      .exclude_kernel = !with_kernel,
                                      .exclude_hv = 1};
    long descriptor = syscall(SYS_perf_event_open, &request, cpu < 0 ? 0 : -1, cpu, -1, 0);
    if (descriptor < 0) {
        return errno;
    }
    close((int)descriptor);
    return 0;
}

int expects_pmu(void) {
    int refusal = refusal_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, -1);
    int is_absent = refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP;
    return !is_absent || getenv("PAPIGEN_TEST_REQUIRE_PMU");
}

static int is_permitted(int with_kernel, int cpu) {
    int refusal = refusal_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, with_kernel, cpu);
    return refusal != EACCES && refusal != EPERM;
}

int kernel_domain_is_permitted(void) {
    return is_permitted(1, -1);
}

int whole_cpu_is_permitted(void) {
    return is_permitted(0, 0);
}

int open_task_clock(int thread) {
    struct perf_event_attr request = {.type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof request,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .inherit = 1,
                                      .exclude_kernel = 1, /* a clock counts there all the same */
                                      .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &request, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
