#define _GNU_SOURCE
#include "counting/user_reads.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic enum { UNTRIED, FORBIDDEN, AGREED, DISAGREED } state;

#if defined(__x86_64__)
static const bool has_instruction = true;

static inline uint64_t read_counter(uint32_t number) {
    uint32_t low = 0, high = 0;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
    return (uint64_t)high << 32 | low;
}

static inline uint64_t read_clock(void) {
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
static const bool has_instruction = true;

#define READ_REGISTER(name) __asm__ volatile("mrs %0, " name : "=r"(value))
#define COUNTER(n)                                                                                 \
    case n:                                                                                        \
        READ_REGISTER("pmevcntr" #n "_el0");                                                       \
        break
#define COUNTERS(a, b, c, d, e)                                                                    \
    COUNTER(a);                                                                                    \
    COUNTER(b);                                                                                    \
    COUNTER(c);                                                                                    \
    COUNTER(d);                                                                                    \
    COUNTER(e)

static inline uint64_t read_counter(uint32_t number) {
    uint64_t value = 0;
    switch (number) {
        COUNTERS(0, 1, 2, 3, 4);
        COUNTERS(5, 6, 7, 8, 9);
        COUNTERS(10, 11, 12, 13, 14);
        COUNTERS(15, 16, 17, 18, 19);
        COUNTERS(20, 21, 22, 23, 24);
        COUNTERS(25, 26, 27, 28, 29);
        COUNTER(30);
    case 31:
        READ_REGISTER("pmccntr_el0");
        break;
    default:
        READ_REGISTER("s3_3_c9_c4_0"); /* the instruction counter of Armv9.4 */
    }
    return value;
}

static inline uint64_t read_clock(void) {
    uint64_t value = 0;
    READ_REGISTER("cntvct_el0");
    return value;
}
#else
static const bool has_instruction = false;

static inline uint64_t read_counter(uint32_t number) {
    return number;
}

static inline uint64_t read_clock(void) {
    return 0;
}
#endif

void pg_user_reads_request(struct perf_event_attr *request) {
#ifdef __aarch64__
    enum { USER_ACCESS = 0x2 };
    char setting[8];
    if (pg_read_line(AT_FDCWD, "/proc/sys/kernel/perf_user_access", setting, sizeof setting) &&
        setting[0] == '1') {
        request->config1 |= USER_ACCESS;
    }
#else
    (void)request;
#endif
}

void pg_user_reads_unmap(pg_group *group) {
    for (size_t i = 0; i < group->size; i++) {
        if (group->members[i].page) {
            munmap((void *)group->members[i].page, (size_t)getpagesize());
        }
        group->members[i].page = NULL;
    }
    group->has_pages = false;
}

bool pg_user_reads_map_hardware(pg_group *group) {
    bool is_mapped = has_instruction && state != DISAGREED;
    for (size_t i = 0; i < group->size && is_mapped; i++) {
        pg_member *member = &group->members[i];
        if (member->growth == PG_IN_HARDWARE) {
            void *page =
                mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, member->descriptor, 0);
            member->page = page == MAP_FAILED ? NULL : page;
            is_mapped = member->page && member->page->cap_user_rdpmc;
        }
    }
    return is_mapped;
}

void pg_user_reads_map(pg_group *group) {
    group->has_pages = pg_user_reads_map_hardware(group);
    if (!group->has_pages) {
        state = state == UNTRIED && has_instruction ? FORBIDDEN : state;
        pg_user_reads_unmap(group);
    }
}

/* Returns the nanoseconds since the kernel wrote the page's times, by linux/perf_event.h's method.
 */
static uint64_t time_since_update(const volatile struct perf_event_mmap_page *page) {
    /* Older headers have no names for these. */
    enum { HAS_SHORT_CLOCK = 1 << 5, CYCLES_AND_MASK = 80 };
    const volatile uint64_t *wide = (const volatile uint64_t *)page + CYCLES_AND_MASK / 8;
    uint64_t cycles = read_clock();
    if (page->capabilities & HAS_SHORT_CLOCK) {
        cycles = wide[0] + ((cycles - wide[0]) & wide[1]);
    }
    unsigned shift = page->time_shift;
    uint64_t whole = cycles >> shift, rest = cycles & ((UINT64_C(1) << shift) - 1);
    return page->time_offset + whole * page->time_mult + (rest * page->time_mult >> shift);
}

/* The kernel changes the page only while this thread is interrupted, and then changes `lock`. */
static inline bool read_member(pg_group *group, size_t index, bool needs_times) {
    const volatile struct perf_event_mmap_page *page = group->members[index].page;
    uint32_t sequence = 0;
    do {
        sequence = page->lock;
        uint32_t counter = page->index;
        /* An event that is not on a counter may have lost it, and only a system call can tell. */
        if (!counter || !page->cap_user_rdpmc || (needs_times && !page->cap_user_time)) {
            return false;
        }
        unsigned unused_bits = 64 - page->pmc_width;
        int64_t since = (int64_t)(read_counter(counter - 1) << unused_bits) >> unused_bits;
        group->latest->counts[index] = (uint64_t)page->offset + (uint64_t)since;
        if (index == 0) {
            uint64_t passed = needs_times ? time_since_update(page) : 0;
            group->latest->enabled = page->time_enabled + passed;
            group->latest->running = page->time_running + passed;
        }
    } while (page->lock != sequence);
    return true;
}

bool pg_user_read(pg_group *group, bool needs_times) {
    size_t done = 0;
    while (done < group->size &&
           (!group->members[done].page || read_member(group, done, needs_times))) {
        done++;
    }
    return done == group->size;
}

/* Tells whether no count is below the baseline, and makes the latest reading the new baseline. */
static bool has_grown(pg_group *group, bool with_times) {
    bool has = (int64_t)(group->latest->enabled - group->baseline->enabled) >= 0 || !with_times;
    for (size_t i = 0; i < group->size; i++) {
        has &= (int64_t)(group->latest->counts[i] - group->baseline->counts[i]) >= 0;
    }
    pg_group_set_baseline(group);
    return has;
}

/* Alternates the two ways of reading. They agree if the counts never decrease. */
static void compare_with_kernel(pg_group *group) {
    enum { READS = 4 };
    bool agree = true, with_times = group->members[0].page->cap_user_time;
    for (int turn = 0; turn < READS; turn++) {
        bool is_read = turn % 2 ? pg_user_read(group, with_times)
                                : pg_group_fetch(group) == (long)group->bytes;
        if (!is_read) {
            return;
        }
        agree &= has_grown(group, with_times) || turn == 0;
    }
    state = agree ? AGREED : DISAGREED;
}

void pg_user_reads_check(pg_group *group) {
    if (group->has_pages && state != AGREED) {
        compare_with_kernel(group);
    }
    if (state != AGREED) {
        pg_user_reads_unmap(group);
    }
}

bool pg_user_reads_work(void) {
    return state == AGREED;
}

const char *pg_user_reads_state(void) {
    switch (atomic_load(&state)) {
    case AGREED:
        return "with no system call";
    case DISAGREED:
        return "by a system call, because a read without one disagreed with the kernel's count";
    case FORBIDDEN:
        return "by a system call, because the kernel allows no other way (see its rdpmc or "
               "perf_user_access setting)";
    default:
        return "by a system call";
    }
}
