/* For LD_PRELOAD: a PMU whose every event is a page fault, for what no test machine has.
 *
 * SIMULATED_SYSFS names the folder of PMUs. CPU 0 and CPU 1 are the two kinds of core in hybrid/,
 * unless SIMULATED_RDPMC is set. Then a counter's page allows rdpmc, which traps and is answered
 * here: truly, or with "wrong" a count that is too high. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define FIND_REAL(real, name)                                                                      \
    if (!(real)) {                                                                                 \
        void *address = dlsym(RTLD_NEXT, name);                                                    \
        memcpy(&(real), &address, sizeof(real));                                                   \
    }

enum { MOST_DESCRIPTORS = 256, ATOM_TYPE = 10, WIDTH = 48 };
/* No CPU has such a counter, so reading it traps everywhere. */
enum { FIRST_COUNTER = 0x10000 };

static struct {
    int leader, members; /* the leader counts its members */
    int place;           /* in its group, from 1. It is 0 unless the descriptor is simulated. */
    struct perf_event_mmap_page *page;
} counters[MOST_DESCRIPTORS];
static long traps;

EXPORTED long simulated_traps(void) {
    return traps;
}

/* As when the kernel takes the events off their counters, and puts them back. */
EXPORTED void simulated_scheduling(int is_on) {
    for (int i = 0; i < MOST_DESCRIPTORS; i++) {
        if (counters[i].page) {
            counters[i].page->index = is_on ? FIRST_COUNTER + i + 1 : 0;
            counters[i].page->lock += 2;
        }
    }
}

EXPORTED DIR *opendir(const char *path) {
    static DIR *(*real)(const char *);
    FIND_REAL(real, "opendir");
    const char *instead = getenv("SIMULATED_SYSFS");
    return real(instead && strcmp(path, "/sys/bus/event_source/devices") == 0 ? instead : path);
}

EXPORTED __attribute__((no_sanitize("address", "thread"))) long syscall(long number, ...) {
    static long (*real)(long, ...);
    FIND_REAL(real, "syscall");
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++) {
        arguments[i] = va_arg(list, long);
    }
    va_end(list);
    struct perf_event_attr request = {0};
    if (number == SYS_perf_event_open) {
        memcpy(&request, (const void *)arguments[0], PERF_ATTR_SIZE_VER0);
    }
    int is_simulated = number == SYS_perf_event_open &&
                       (request.type == PERF_TYPE_HARDWARE || request.type == PERF_TYPE_RAW);
    if (is_simulated) {
        if (!getenv("SIMULATED_RDPMC")) {
            arguments[2] = request.config >> 32 == ATOM_TYPE;
        }
        request.size = sizeof request;
        request.type = PERF_TYPE_SOFTWARE;
        request.config = PERF_COUNT_SW_PAGE_FAULTS;
        arguments[0] = (long)&request;
    }
    long result = real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                       arguments[5]);
    if (number == SYS_perf_event_open && result >= 0 && result < MOST_DESCRIPTORS) {
        int leader = (int)arguments[3] < 0 ? (int)result : (int)arguments[3];
        counters[result].members = 0;
        counters[result].leader = leader;
        counters[result].place = ++counters[leader].members * is_simulated;
        counters[result].page = NULL;
    }
    return result;
}

#ifdef __x86_64__
/* As in the kernel, a counter starts far below zero, and the page's offset makes up for that. */
static const int64_t offset = (INT64_C(1) << (WIDTH - 1)) - 1;

static void answer_rdpmc(int number, siginfo_t *info, void *context) {
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((const void *)registers[REG_RIP], "\x0f\x33", 2) != 0) {
        signal(number, SIG_DFL);
        return;
    }
    uint64_t reading[16] = {0};
    uint32_t descriptor = (uint32_t)registers[REG_RCX] - FIRST_COUNTER;
    syscall(SYS_read, counters[descriptor].leader, reading, sizeof reading, 0, 0, 0);
    uint64_t count = reading[2 + counters[descriptor].place];
    const char *mode = getenv("SIMULATED_RDPMC");
    count += mode && strcmp(mode, "wrong") == 0 ? 1000000 : 0;
    uint64_t value = (count - (uint64_t)offset) % (UINT64_C(1) << WIDTH);
    registers[REG_RAX] = (uint32_t)value;
    registers[REG_RDX] = (greg_t)(value >> 32);
    registers[REG_RIP] += 2;
    traps++;
}

EXPORTED void *mmap(void *place, size_t size, int access, int flags, int file, off_t start) {
    static void *(*real)(void *, size_t, int, int, int, off_t);
    FIND_REAL(real, "mmap");
    if (file < 0 || file >= MOST_DESCRIPTORS || !counters[file].place || !(flags & MAP_SHARED) ||
        !getenv("SIMULATED_RDPMC")) {
        return real(place, size, access, flags, file, start);
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer_rdpmc, .sa_flags = SA_SIGINFO},
              NULL);
    struct perf_event_mmap_page *page =
        real(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page->cap_user_rdpmc = 1;
    page->pmc_width = WIDTH;
    page->offset = offset;
    page->index = FIRST_COUNTER + file + 1;
    return counters[file].page = page;
}
#endif
