/* A report: rows for regions and threads, their totals, and the forms in which they are shown.
 * All of it needs the lock, and none of it needs PAPI. */
#ifndef PG_REPORT_REPORT_H
#define PG_REPORT_REPORT_H

#include "base/kind.h"
#include "base/lock.h"
#include "base/metric.h"
#include "base/text.h"
#include "report/tree.h"

/* A row's figures are its calls, its wall time and its counts. After them come its
 * parts: for a level the least and the most, and for a formula the terms. Its work comes last. */
enum { PG_MAX_REGION_EVENTS = 64, PG_MAX_FIGURES = PG_FIRST_COUNT + PG_MAX_REGION_EVENTS };
enum { PG_MAX_WORK = 16, PG_BUILT_IN_RATIOS = 11 };
enum { PG_MAX_RATIOS = PG_BUILT_IN_RATIOS + PG_MAX_METRICS };

typedef enum pg_among { PG_THREADS, PG_RANKS } pg_among;

typedef struct pg_figure_total {
    int64_t in_rank; /* the sum so far for the rank that is being added up */
    int64_t most_in_rank, rows_in_rank;
    int64_t least[2], most[2];     /* by pg_among */
    __extension__ __int128 sum[2]; /* likewise */
    int64_t members[2];
} pg_figure_total;

/* A region of the report. It has no threads if only the regions within it have rows. */
typedef struct pg_total {
    pg_region region;
    size_t order;
    int64_t bound; /* no sum of its rows' figures is further from zero */
    bool is_partial;
    bool lacks_row;     /* a recorder left one out */
    int rank;           /* the one that is being added up */
    int64_t members[2]; /* by pg_among */
    int64_t *sums;      /* or whatever stands for the whole, by the event's kind */
    pg_figure_total figures[];
} pg_total;

typedef struct pg_row {
    pg_total *total;
    int rank;
    bool is_partial;
    int64_t thread;
    size_t recording;
    int64_t figures[];
} pg_row;

typedef struct pg_column {
    pg_kind kind;
    char *unit; /* or NULL if nothing tells */
    pg_formula *formula;
    size_t first_part, part_count;
} pg_column;

/* The process that made some of the rows. */
enum { PG_HOST, PG_COMMAND, PG_START, PG_JOB, PG_RECORDING_TEXTS };
typedef struct pg_recording {
    int64_t process;
    pg_texts texts;
} pg_recording;

typedef struct pg_report {
    pg_column columns[PG_MAX_REGION_EVENTS];
    size_t part_count;
    bool has_kinds; /* other than a thread's count */
    pg_recording *recordings;
    size_t recording_count;
    bool is_own; /* this process recorded it */
    pg_texts events, work, sources, warnings, coverage, skipped_events, skipped_reasons;
    pg_metric *ratios; /* the built-in ones, and then the user's metrics */
    size_t ratio_count;
    bool is_multiplexed;
    bool counts_processes; /* a row's thread is then a process */
    int launched_ranks;    /* 0 if no launcher said */
    int rank;              /* what {rank} stands for */
    bool shares_path;      /* other ranks may write to the path that this one is given */
    pg_tree regions;
    pg_row **rows;
    size_t row_count, row_capacity;
    bool is_summed; /* the rows are in order, and the totals and `members` hold */
    int64_t members[2];
    bool failed; /* out of memory while it was filled */
} pg_report;

static inline size_t pg_figure_count(const pg_report *report) {
    return PG_FIRST_COUNT + report->events.count;
}

static inline size_t pg_first_work(const pg_report *report) {
    return pg_figure_count(report) + report->part_count;
}

static inline size_t pg_all_figures(const pg_report *report) {
    return pg_first_work(report) + report->work.count;
}

/* Filling. A report remembers running out of memory, and pg_report_use then refuses it. */
pg_report *pg_report_new(const char *const *events, size_t count);
void pg_report_note(pg_report *report, pg_texts *texts, const char *text);
/* Before any region, and once for an event. Gives false for a formula that is unsound. */
bool pg_report_describe(pg_report *report, size_t event, pg_kind kind, const char *unit,
                        const char *formula, size_t term_count);
/* The rows that follow are its. */
void pg_report_add_recording(pg_report *report, int64_t process,
                             const char *const texts[PG_RECORDING_TEXTS]);
void pg_report_free(pg_report *report);
void pg_report_free_facts(pg_report *report);
/* Finds or adds a region. Gives NULL when out of memory, or when given NULL. */
pg_region *pg_report_region(pg_report *report, pg_region *parent, const char *name);
/* Gives false if the region's sums could overflow. */
bool pg_report_add(pg_report *report, pg_region *region, int rank, int64_t thread,
                   const int64_t *figures, bool is_partial);
/* Gives the report a handle, or frees it and fails. It accepts NULL. */
int pg_report_publish(pg_report *report, papigen_report *handle, const char *call,
                      papigen_error *error);

/* Takes the lock and gives the report, and pg_leave must follow. On failure it gives NULL and sets
 * the status. `needed` is an argument of the call that must not be NULL. */
pg_report *pg_report_lock(papigen_report handle, int *status, const char *call,
                          papigen_error *error);
static inline pg_report *pg_report_find(papigen_report handle, const void *needed, int *status,
                                        const char *call, papigen_error *error) {
    if (!needed) {
        *status = pg_fail_null(error, call, "an argument");
        return NULL;
    }
    return pg_report_lock(handle, status, call, error);
}

/* Reading. pg_report_use is pg_report_find for a caller that needs the order and the totals. */
void pg_report_sum(pg_report *report);
static inline pg_report *pg_report_use(papigen_report handle, const void *needed, int *status,
                                       const char *call, papigen_error *error) {
    pg_report *report = pg_report_find(handle, needed, status, call, error);
    if (report && !report->is_summed) {
        pg_report_sum(report);
    }
    return report;
}
/* Walks the regions that have rows. Start with NULL. */
const pg_total *pg_report_next(const pg_report *report, const pg_total *total);
papigen_spread pg_spread(const pg_total *total, size_t figure, pg_among among);

/* spellings.c */
/* The event's place in the list, or else the list's count. The first ignores case, and perf:: or
 * PAPI_ in front. The second takes any spelling. */
size_t pg_events_find_plainly(const pg_texts *events, const char *text);
size_t pg_events_find(const pg_texts *events, const char *text);

/* metrics.c */
/* Before any region. */
int pg_report_define_work(pg_report *report, const char *name, const char *call,
                          papigen_error *error);
/* Fails as pg_metric_read does. It takes the place of a built-in ratio of that name. */
int pg_report_define_metric(pg_report *report, const char *name, const char *formula,
                            const char *call, papigen_error *error);
/* Gives a report with the same events, and no region yet, the other's work counts and metrics. */
void pg_report_copy_metrics(pg_report *report, const pg_report *other);
/* Adds the built-in ratios that the events allow. */
void pg_report_find_ratios(pg_report *report);
/* Gives NaN for no value, as after a division by zero. */
double pg_ratio_of(const pg_report *report, size_t ratio, const int64_t *figures);
/* Adds the value for a file, or the text for none. */
void pg_print_ratio(pg_text *out, const pg_report *report, size_t ratio, const int64_t *figures,
                    const char *none);

/* by_name.c: a summed report with one region for each name that different threads have at different
 * paths. Gives NULL when out of memory. */
pg_report *pg_report_by_name(const pg_report *report);

void pg_report_table(const pg_report *report, pg_text *out);
/* What a reader must know beside the figures, a line for each thing. */
void pg_report_notes(const pg_report *report, pg_text *out);
void pg_report_csv(const pg_report *report, pg_text *out);
void pg_report_json(const pg_report *report, pg_text *out);

/* When this library was loaded, by the calendar's clock. */
int64_t pg_loaded_at_ns(void);
/* Writes as pg_write_file does, but never over a report that another process has written since this
 * one began. It then changes `path` to one of this process's own. Do not hold the lock. */
int pg_write_beside_others(pg_text *path, size_t extension, const pg_text *content,
                           const char *call, papigen_error *error);

#endif
