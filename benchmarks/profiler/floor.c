/* What sampling costs with no papigen: the kernel's part, and a thread that only wakes as often. */
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PERIOD_US = 1000, BUFFER_PAGES = 1 + 64 };

static int counter;
static atomic_bool is_waking;
static pthread_t waker;

/* The buffer is read-only, so the kernel writes over old samples and nobody need empty it. */
bool floor_open(void) {
    struct perf_event_attr request = {.size = sizeof request,
                                      .type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .sample_period = PERIOD_US * 1000,
                                      .sample_type = PERF_SAMPLE_CALLCHAIN,
                                      .disabled = true,
                                      .exclude_kernel = true};
    counter = (int)syscall(SYS_perf_event_open, &request, 0, -1, -1, 0);
    size_t size = BUFFER_PAGES * (size_t)sysconf(_SC_PAGESIZE);
    return mmap(NULL, size, PROT_READ, MAP_SHARED, counter, 0) != MAP_FAILED;
}

void floor_sample(bool is_on) {
    ioctl(counter, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void *keep_waking(void *unused) {
    while (is_waking) {
        usleep(PERIOD_US);
    }
    return unused;
}

void floor_wake(bool is_on) {
    is_waking = is_on;
    if (is_on) {
        pthread_create(&waker, NULL, keep_waking, NULL);
    } else {
        pthread_detach(waker);
    }
}

/* The loop of the Go and Java programs. */
void floor_work(void) {
    static volatile unsigned long value = 2;
    unsigned long local = value;
    for (int step = 0; step < 20000000; step++) {
        local = local * local + 1;
    }
    value = local;
}
