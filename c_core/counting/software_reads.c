#define _GNU_SOURCE
#include "counting/software_reads.h"

#include "base/clocks.h"
#include "base/descriptors.h"
#include "counting/requests.h"
#include "counting/user_reads.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each fault puts a record with no fields into the watcher's ring. That makes the fault dearer, so
 * the kernel turns the watcher off after a number of them. */
enum { FAULT_BYTES = sizeof(struct perf_event_header), MOST_FAULTS = 32, WATCHER_PAGES = 2 };
/* Turning a watcher on and off costs about as much as this many reads save. */
enum { LEAST_PATIENCE = 64, MOST_PATIENCE = 16384 };
/* An anchor does not last, because the system's clock and the counters' may drift apart, and
 * because the page gives no sign when prctl pauses the thread's counters. */
enum { ANCHOR_LIFE_NS = 1000000, SLACK_NS = 2000, SLACK_PARTS = 1000, MOST_LEAD_NS = 20000 };

#if defined(__x86_64__) || defined(__aarch64__)
static const bool is_supported = true;
#else
static const bool is_supported = false;
#endif

static atomic_size_t watchers, locked_pages;
static atomic_bool has_seen_a_fault;

static pg_growth growth_of(const struct perf_event_attr *request) {
    if (request->type != PERF_TYPE_SOFTWARE || request->sample_period) {
        return pg_is_core_event(request) ? PG_IN_HARDWARE : PG_UNWATCHABLE;
    }
    switch (request->config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        return PG_WITH_TIME;
    case PERF_COUNT_SW_PAGE_FAULTS:
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return PG_WITH_FAULTS;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
    case PERF_COUNT_SW_CPU_MIGRATIONS:
        return PG_WITH_SWITCHES;
    default:
        return PG_UNWATCHABLE;
    }
}

static bool has(const pg_watcher *watcher, pg_growth growth) {
    return watcher->growths & 1U << growth;
}

void pg_watcher_add_member(pg_group *group, const struct perf_event_attr *request) {
    pg_watcher *watcher = &group->watcher;
    pg_growth growth = group->members[group->size - 1].growth = growth_of(request);
    if (growth == PG_WITH_FAULTS) {
        bool in_user = !request->exclude_user, in_kernel = !request->exclude_kernel;
        watcher->counts_some_faults |= request->config != PERF_COUNT_SW_PAGE_FAULTS ||
                                       (has(watcher, growth) && (in_user != watcher->in_user ||
                                                                 in_kernel != watcher->in_kernel));
        watcher->in_user |= in_user;
        watcher->in_kernel |= in_kernel;
    }
    watcher->growths |= 1U << growth;
    bool can_watch =
        is_supported && !has(watcher, PG_UNWATCHABLE) && watcher->growths != 1U << PG_IN_HARDWARE;
    watcher->patience = can_watch ? LEAST_PATIENCE : 0;
}

/* The time comes first: if the lock is then unchanged, the thread has run until that time. */
static inline pg_moment look(const pg_watcher *watcher) {
    pg_moment now = {.ns = has(watcher, PG_WITH_TIME) ? pg_clock_ns(CLOCK_MONOTONIC_RAW) : 0};
    now.head = watcher->page->data_head;
    now.lock = watcher->page->lock;
    return now;
}

static inline bool anchor_holds(const pg_watcher *watcher, pg_moment now) {
    return now.lock == watcher->anchor.lock && now.head < watcher->head_limit;
}

bool pg_watcher_read(pg_group *group) {
    pg_watcher *watcher = &group->watcher;
    pg_moment now = look(watcher);
    uint64_t passed = (uint64_t)(now.ns - watcher->anchor.ns);
    if (__builtin_expect(anchor_holds(watcher, now) && passed < ANCHOR_LIFE_NS, true)) {
        const uint64_t grown[PG_UNWATCHABLE] = {
            [PG_WITH_TIME] = passed,
            [PG_WITH_FAULTS] = (now.head - watcher->anchor.head) / FAULT_BYTES};
        uint64_t *counts = group->latest->counts;
        for (size_t i = 0, size = group->size; i < size; i++) {
            counts[i] = group->members[i].anchor + grown[group->members[i].growth];
        }
        if (!has(watcher, PG_IN_HARDWARE) || pg_user_read(group, false)) {
            watcher->given_ns = passed;
            watcher->saved_reads++;
            return true;
        }
    }
    watcher->before_read = now;
    return false;
}

/* Tells whether a real reading, which ended at `now`, is what the anchor would have given. */
static bool agrees(const pg_group *group, pg_moment now) {
    const pg_watcher *watcher = &group->watcher;
    int64_t least_ns = watcher->before_read.ns - watcher->anchor.ns;
    int64_t most_ns = now.ns - watcher->anchor.ns + watcher->anchor_cost_ns;
    int64_t slack_ns = SLACK_NS + most_ns / SLACK_PARTS;
    int64_t faults = (int64_t)(now.head - watcher->anchor.head) / FAULT_BYTES;
    bool does = true;
    for (size_t i = 0; i < group->size; i++) {
        pg_growth growth = group->members[i].growth;
        int64_t grown = (int64_t)(group->latest->counts[i] - group->members[i].anchor);
        if (growth == PG_WITH_TIME) {
            does &= grown >= least_ns - slack_ns && grown <= most_ns + slack_ns;
        } else if (growth != PG_IN_HARDWARE) {
            does &= grown == (growth == PG_WITH_FAULTS ? faults : 0);
        }
    }
    return does;
}

/* If a clock was given as a little later than the real reading has it, it continues from what was
 * given. More than a little is a failure. */
static void keep_clocks_rising(pg_group *group) {
    for (size_t i = 0; i < group->size && group->watcher.given_ns; i++) {
        const pg_member *member = &group->members[i];
        uint64_t given = member->anchor + group->watcher.given_ns, real = group->latest->counts[i];
        if (member->growth == PG_WITH_TIME && given > real) {
            group->baseline->counts[i] -= given - real;
            group->watcher.ran_ahead |= given - real > MOST_LEAD_NS;
        }
    }
    pg_watcher_drop_anchor(group);
}

/* Makes the real reading the anchor, if nothing disturbed it. Returns false if it shows that the
 * last anchor was wrong. */
static bool renew_anchor(pg_group *group) {
    pg_watcher *watcher = &group->watcher;
    int64_t wall_ns = has(watcher, PG_WITH_TIME) ? pg_clock_ns(CLOCK_MONOTONIC) : 0;
    pg_moment now = look(watcher), before = watcher->before_read;
    bool is_undisturbed = now.lock == before.lock && now.head == before.head;
    bool was_right = !is_undisturbed || !anchor_holds(watcher, now) || agrees(group, now);
    keep_clocks_rising(group);
    /* The kernel read its clocks at some time within the call, so a slow call is too vague. */
    int64_t cost_ns = now.ns - before.ns;
    watcher->least_cost_ns = cost_ns < watcher->least_cost_ns ? cost_ns : watcher->least_cost_ns;
    /* A watcher that was turned on during a pause sees faults that the group does not count. */
    bool has_run = group->latest->enabled != watcher->last_enabled;
    watcher->last_enabled = group->latest->enabled;
    if (is_undisturbed && has_run && now.head < watcher->off_at &&
        cost_ns <= 2 * watcher->least_cost_ns + SLACK_NS) {
        watcher->anchor = now;
        watcher->anchor_wall_ns = wall_ns;
        watcher->anchor_cost_ns = cost_ns;
        watcher->head_limit = watcher->counts_some_faults ? now.head + 1 : watcher->off_at;
        for (size_t i = 0; i < group->size; i++) {
            group->members[i].anchor = group->latest->counts[i];
        }
    }
    return was_right && !watcher->ran_ahead;
}

static void turn_on(pg_watcher *watcher) {
    uint64_t head = watcher->page->data_head;
    /* The kernel adds to what is left of the last allowance. */
    long left = head < watcher->off_at ? (long)(watcher->off_at - head) / FAULT_BYTES : 0;
    watcher->is_on = pg_system_call(SYS_ioctl, watcher->descriptor, PERF_EVENT_IOC_REFRESH,
                                    MOST_FAULTS - left) == 0;
    watcher->off_at = head + (uint64_t)MOST_FAULTS * FAULT_BYTES;
    watcher->saved_reads = 0;
}

/* A watcher that did not pay for itself waits twice as long for its next turn. */
static void end_turn(pg_watcher *watcher) {
    unsigned longer = watcher->patience < MOST_PATIENCE ? 2 * watcher->patience : MOST_PATIENCE;
    watcher->patience = watcher->saved_reads >= LEAST_PATIENCE ? LEAST_PATIENCE : longer;
    watcher->is_on = false;
    watcher->quiet_reads = 0;
}

void pg_watcher_close(pg_group *group, bool is_inherited) {
    pg_watcher *watcher = &group->watcher;
    if (watcher->page && !is_inherited) {
        munmap((void *)watcher->page, WATCHER_PAGES * (size_t)getpagesize());
        pg_user_reads_unmap(group);
    }
    if (watcher->page) {
        close(watcher->descriptor);
    }
    watchers -= watcher->pages > 0;
    locked_pages -= watcher->pages;
    watcher->page = NULL;
    watcher->pages = watcher->quiet_reads = 0;
    watcher->off_at = 0;
    watcher->is_on = false;
    pg_watcher_drop_anchor(group);
}

/* A page that is mapped while its counter runs is off by the counter's range, until the group is
 * next scheduled in. A group that is not on its counters may be paused, and must stay so. */
static bool map_hardware(pg_group *group) {
    return pg_user_reads_map_hardware(group) && pg_user_read(group, false) &&
           pg_group_switch(group, false) == 0 && pg_group_switch(group, true) == 0;
}

/* All watchers together take at most a sixteenth of the descriptors and of the locked memory, which
 * is `ulimit -l` and the kernel's allowance for one CPU. They take no descriptor once half are in
 * use. */
static bool open_watcher(pg_group *group) {
    enum { SHARE = 16, KERNEL_ALLOWANCE = 512 * 1024 };
    pg_watcher *watcher = &group->watcher;
    struct rlimit files = {0}, memory = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_MEMLOCK, &memory);
    size_t page_size = (size_t)getpagesize();
    watcher->pages = WATCHER_PAGES;
    for (size_t i = 0; i < group->size; i++) {
        watcher->pages += group->members[i].growth == PG_IN_HARDWARE;
    }
    size_t count = ++watchers, bytes = (locked_pages += watcher->pages) * page_size;
    if (count > files.rlim_cur / SHARE ||
        bytes > memory.rlim_cur / SHARE + KERNEL_ALLOWANCE / SHARE) {
        return false;
    }
    struct perf_event_attr request = pg_dummy_request;
    request.sample_period = 1;
    if (has(watcher, PG_WITH_FAULTS)) {
        request.config = PERF_COUNT_SW_PAGE_FAULTS;
        request.exclude_user = !watcher->in_user;
        request.exclude_kernel = !watcher->in_kernel;
    }
    int descriptor = watcher->descriptor = pg_descriptors_open(request);
    if (descriptor < 0) {
        return false;
    }
    /* The kernel overwrites a ring that is read-only, so it never fills. */
    void *page = (rlim_t)descriptor >= files.rlim_cur / 2
                     ? MAP_FAILED
                     : mmap(NULL, WATCHER_PAGES * page_size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (page == MAP_FAILED) {
        close(descriptor);
        return false;
    }
    watcher->page = page;
    watcher->least_cost_ns = INT32_MAX;
    return !has(watcher, PG_IN_HARDWARE) || map_hardware(group);
}

static void take_a_fault(void) {
    volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        *page = 1;
        munmap((void *)page, 1);
    }
}

/* With some clock sources, asking for the time is itself a slow system call. */
static bool has_quick_clock(const pg_watcher *watcher) {
    enum { TRIES = 4 };
    for (int i = 0; i < TRIES; i++) {
        int64_t first_ns = look(watcher).ns;
        if (3 * (look(watcher).ns - first_ns) <= watcher->least_cost_ns) {
            return true;
        }
    }
    return false;
}

/* Alternates the two ways of reading, with one fault between them for the process's first watcher
 * of faults. Returns false unless they were seen to agree. */
static bool passes_check(pg_group *group) {
    enum { COMPARISONS = 2, MOST_TURNS = 10 };
    pg_watcher *watcher = &group->watcher;
    /* Turning it on schedules it in, just as a context switch does. */
    uint32_t lock = watcher->page->lock;
    turn_on(watcher);
    bool is_right = watcher->is_on && watcher->page->lock != lock;
    int compared = 0;
    for (int turn = 0; turn < MOST_TURNS && is_right && compared < COMPARISONS; turn++) {
        if (watcher->head_limit && watcher->in_user && !has_seen_a_fault) {
            uint64_t head = watcher->page->data_head;
            take_a_fault();
            has_seen_a_fault = is_right = watcher->page->data_head > head;
        }
        bool is_given = pg_watcher_read(group);
        for (size_t i = 0; i < group->size && is_given; i++) {
            group->members[i].checked_count = group->latest->counts[i];
        }
        watcher->before_read = look(watcher);
        is_right &= pg_group_fetch(group) == (long)group->bytes;
        for (size_t i = 0; i < group->size && is_given; i++) {
            const pg_member *member = &group->members[i];
            is_right &= member->growth != PG_IN_HARDWARE ||
                        (member->anchor <= member->checked_count &&
                         member->checked_count <= group->latest->counts[i]);
        }
        compared += is_given && anchor_holds(watcher, look(watcher));
        is_right &= renew_anchor(group);
    }
    return is_right && compared == COMPARISONS;
}

/* This happens in the middle of the user's work, so it is left out of the group's counts. */
static __attribute__((noinline)) void set_up(pg_group *group) {
    for (size_t i = 0; i < group->size; i++) {
        group->baseline->counts[i] -= group->latest->counts[i];
    }
    int saved_errno = errno;
    if (!open_watcher(group) || !passes_check(group) || !has_quick_clock(&group->watcher)) {
        pg_watcher_close(group, false);
        group->watcher.patience = MOST_PATIENCE;
        group->watcher.ran_ahead = false;
        pg_group_fetch(group);
    }
    errno = saved_errno;
    for (size_t i = 0; i < group->size; i++) {
        group->baseline->counts[i] += group->latest->counts[i];
    }
}

void pg_watcher_after_read(pg_group *group) {
    pg_watcher *watcher = &group->watcher;
    if (watcher->is_on) {
        if (!renew_anchor(group)) {
            pg_watcher_close(group, false);
            watcher->patience = 0;
        } else if (watcher->page->data_head >= watcher->off_at) {
            pg_watcher_drop_anchor(group);
            end_turn(watcher);
        }
        return;
    }
    uint64_t faults = 0;
    for (size_t i = 0; i < group->size; i++) {
        faults += group->members[i].growth == PG_WITH_FAULTS ? group->latest->counts[i] : 0;
    }
    watcher->quiet_reads = faults == watcher->last_faults ? watcher->quiet_reads + 1 : 0;
    watcher->last_faults = faults;
    watcher->last_enabled = group->latest->enabled;
    if (watcher->quiet_reads >= watcher->patience && watcher->page) {
        turn_on(watcher);
    } else if (watcher->quiet_reads >= watcher->patience) {
        set_up(group);
    }
}

void pg_watcher_after_stop(pg_group *group) {
    pg_watcher *watcher = &group->watcher;
    if (watcher->is_on) {
        keep_clocks_rising(group);
        pg_system_call(SYS_ioctl, watcher->descriptor, PERF_EVENT_IOC_DISABLE, 0);
        end_turn(watcher);
    }
    watcher->quiet_reads = 0;
}
