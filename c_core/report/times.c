/* Each total's elapsed time and CPU times, from its rows'. docs/reports.md has the rules. */
#define _GNU_SOURCE
#include "report/report.h"

#include <stdlib.h>

/* Hosts' clocks may differ by this much. */
#define CLOCK_ERROR_NS INT64_C(1000000000)

/* When a region was open in one process, or on one host. */
typedef struct span {
    int64_t first_ns, last_ns, elapsed_ns;
    uint64_t host;
} span;

static uint64_t host_of(const pg_report *report, const pg_row *row) {
    return report->recording_count ? report->recordings[row->recording].host_hash : 0;
}

static int64_t process_of(const pg_report *report, const pg_row *row) {
    return report->counts_processes || !report->recording_count
               ? row->thread
               : report->recordings[row->recording].numbers[PG_PROCESS];
}

/* Rows are equal if they are of one region and one process. */
static int compare_processes(const void *left, const void *right, void *report) {
    const pg_row *a = *(pg_row *const *)left, *b = *(pg_row *const *)right;
    return a->total != b->total ? PG_COMPARE(a->total->order, b->total->order)
           : host_of(report, a) != host_of(report, b)
               ? PG_COMPARE(host_of(report, a), host_of(report, b))
           : a->rank != b->rank ? PG_COMPARE(a->rank, b->rank)
                                : PG_COMPARE(process_of(report, a), process_of(report, b));
}

static int compare_firsts(const void *left, const void *right) {
    return PG_COMPARE(((const span *)left)->first_ns, ((const span *)right)->first_ns);
}

/* While a thread is in a region, its "other threads" include those that are in the region too.
 * Their time is counted, so it is taken off. The row that saw the most stands for the whole
 * process. */
static void add_cpu_times(pg_total *total, pg_row *const *rows, size_t count, bool overlap) {
    int64_t own = 0, other = 0, most_in_all = 0;
    for (size_t i = 0; i < count; i++) {
        const pg_row_times *times = &rows[i]->times;
        total->cpu_ns = times->cpu_ns < 0 || times->other_cpu_ns < 0 ? -1 : total->cpu_ns;
        own += times->cpu_ns;
        other += times->other_cpu_ns;
        most_in_all = pg_most(most_in_all, times->cpu_ns + times->other_cpu_ns);
    }
    if (total->cpu_ns >= 0) {
        total->cpu_ns += own;
        total->other_cpu_ns += overlap ? pg_most(most_in_all - own, 0) : other;
    } else {
        total->other_cpu_ns = -1;
    }
}

static span add_process(const pg_report *report, pg_row *const *rows, size_t count) {
    pg_total *total = rows[0]->total;
    span whole = {INT64_MAX, INT64_MIN, 0, host_of(report, rows[0])};
    int64_t wall_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const pg_row_times *times = &rows[i]->times;
        whole.first_ns = pg_least(whole.first_ns, times->first_ns);
        whole.last_ns = pg_most(whole.last_ns, times->last_ns);
        whole.elapsed_ns += times->elapsed_share_ns;
        wall_ns += rows[i]->figures[PG_WALL];
        total->is_elapsed_estimate |= times->is_estimate;
    }
    add_cpu_times(total, rows, count, whole.elapsed_ns < wall_ns);
    /* Two recorders of one process may have timed the same stretch. */
    whole.elapsed_ns = pg_least(whole.elapsed_ns, whole.last_ns - whole.first_ns);
    return whole;
}

static double density(const span *of) {
    return (double)of->elapsed_ns / (double)(of->last_ns - of->first_ns);
}

/* Processes know only how much of their span the region was open. Where spans overlap, their calls
 * are taken to run together, as those of ranks do, so the densest span counts. */
static span join_processes(span *spans, size_t count, bool *is_estimate) {
    qsort(spans, count, sizeof *spans, compare_firsts);
    span whole = spans[0];
    double elapsed = 0;
    int64_t longest = 0, now = whole.first_ns;
    /* The spans before `ended` are over, and those from `begun` on have not begun. */
    for (size_t ended = 0, begun = 0; ended < count;) {
        for (; begun < count && spans[begun].first_ns <= now; begun++) {
            longest = pg_most(longest, spans[begun].elapsed_ns);
        }
        int64_t next = begun < count ? spans[begun].first_ns : INT64_MAX;
        double densest = 0;
        size_t open = 0;
        for (size_t i = ended; i < begun; i++) {
            span each = spans[i];
            if (each.last_ns <= now) {
                spans[i] = spans[ended];
                spans[ended++] = each;
            } else {
                next = pg_least(next, each.last_ns);
                densest = density(&each) > densest ? density(&each) : densest;
                open++;
            }
        }
        *is_estimate |= open > 1 && densest < 1;
        elapsed += open ? densest * (double)(next - now) : 0;
        whole.last_ns = now;
        now = next;
    }
    whole.elapsed_ns = pg_most((int64_t)(elapsed + 0.5), longest);
    return whole;
}

/* The clocks of different hosts cannot place calls finely, so the host that took longest counts,
 * unless one clearly came after the others. */
static int64_t join_hosts(span *hosts, size_t count, bool *is_estimate) {
    qsort(hosts, count, sizeof *hosts, compare_firsts);
    int64_t earlier = 0, longest = 0, last_ns = hosts[0].last_ns;
    for (size_t i = 0; i < count; i++) {
        if (hosts[i].first_ns - last_ns > CLOCK_ERROR_NS) {
            earlier += longest;
            longest = 0;
        }
        *is_estimate |= longest > 0;
        longest = pg_most(longest, hosts[i].elapsed_ns);
        last_ns = pg_most(last_ns, hosts[i].last_ns);
    }
    return earlier + longest;
}

/* The elapsed time if the processes' calls overlapped as little as they could. */
static int64_t elapsed_in_turns(const span *spans, size_t count) {
    span whole = spans[0];
    for (size_t i = 1; i < count; i++) {
        whole.first_ns = pg_least(whole.first_ns, spans[i].first_ns);
        whole.last_ns = pg_most(whole.last_ns, spans[i].last_ns);
        whole.elapsed_ns += spans[i].elapsed_ns;
    }
    return pg_least(whole.elapsed_ns, whole.last_ns - whole.first_ns);
}

/* `spans` has room for one for each row. */
static void total_region(const pg_report *report, pg_row *const *rows, size_t count, span *spans) {
    pg_total *total = rows[0]->total;
    for (size_t i = 0; i < count; i++) {
        if (rows[i]->times.elapsed_share_ns < 0) {
            total->elapsed_ns = count == 1 ? rows[0]->figures[PG_WALL] : -1;
            total->most_elapsed_ns = total->elapsed_ns;
            total->cpu_ns = total->other_cpu_ns = -1;
            return;
        }
    }
    size_t processes = 0, hosts = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_processes(&rows[first], &rows[end], (void *)report) == 0) {
            end++;
        }
        spans[processes++] = add_process(report, &rows[first], end - first);
    }
    total->most_elapsed_ns = elapsed_in_turns(spans, processes);
    for (size_t first = 0, end = 0; first < processes; first = end) {
        while (end < processes && spans[end].host == spans[first].host) {
            end++;
        }
        spans[hosts++] = join_processes(&spans[first], end - first, &total->is_elapsed_estimate);
    }
    total->elapsed_ns = join_hosts(spans, hosts, &total->is_elapsed_estimate);
    if (!total->is_elapsed_estimate) {
        total->most_elapsed_ns = total->elapsed_ns;
    }
}

void pg_total_times(pg_report *report) {
    pg_row **rows = calloc(report->row_count + 1, sizeof(pg_row *));
    span *spans = calloc(report->row_count + 1, sizeof *spans);
    report->failed |= !rows || !spans;
    size_t count = 0;
    for (size_t i = 0; rows && spans && i < report->row_count; i++) {
        /* A row whose first call is still open has no times yet. */
        rows[count] = report->rows[i];
        count += rows[count]->figures[PG_WALL] > 0;
    }
    if (count > 0) {
        qsort_r(rows, count, sizeof(pg_row *), compare_processes, report);
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end]->total == rows[first]->total) {
            end++;
        }
        total_region(report, &rows[first], end - first, spans);
    }
    free(rows);
    free(spans);
}

void pg_join_times(pg_row *first, const pg_row *row) {
    pg_row_times *to = &first->times;
    const pg_row_times *more = &row->times;
    int64_t lost_calls = to->lost_calls + more->lost_calls;
    if (more->elapsed_share_ns < 0 || to->elapsed_share_ns < 0) {
        *to = PG_UNKNOWN_TIMES;
        return;
    }
    if (first->figures[PG_WALL] == 0) {
        *to = *more;
    } else if (row->figures[PG_WALL] > 0) {
        bool has_cpu = to->cpu_ns >= 0 && more->cpu_ns >= 0;
        to->first_ns = pg_least(to->first_ns, more->first_ns);
        to->last_ns = pg_most(to->last_ns, more->last_ns);
        to->elapsed_share_ns += more->elapsed_share_ns;
        to->is_estimate |= more->is_estimate;
        to->cpu_ns = has_cpu ? to->cpu_ns + more->cpu_ns : -1;
        to->other_cpu_ns = has_cpu ? to->other_cpu_ns + more->other_cpu_ns : -1;
    }
    to->lost_calls = lost_calls;
}
