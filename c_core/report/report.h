/* A report: rows for regions and threads, their totals, and the forms in which they are shown.
 * All of it needs the lock, and none of it needs PAPI. */
#ifndef PG_REPORT_REPORT_H
#define PG_REPORT_REPORT_H

#include "base/kind.h"
#include "base/lock.h"
#include "base/metric.h"
#include "base/text.h"
#include "counting/coverage.h"
#include "report/tree.h"

/* A row's figures are its calls, its wall time and its counts. After them come its
 * parts: for a level the least and the most, and for a formula the terms. Its work comes last. */
enum { PG_MAX_REGION_EVENTS = 64, PG_MAX_FIGURES = PG_FIRST_COUNT + PG_MAX_REGION_EVENTS };
enum { PG_MAX_WORK = 16, PG_BUILT_IN_RATIOS = 9 };
enum { PG_MAX_RATIOS = PG_BUILT_IN_RATIOS + PG_MAX_METRICS };

typedef enum pg_among { PG_THREADS, PG_RANKS } pg_among;

/* Rows with these in place of a thread's ID stand for many threads. The first has the calls that
 * were timed and not counted, so its counts are estimates. */
enum { PG_TIMED_CALLS = -1, PG_ENDED_THREADS = -2 };

#define PG_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int64_t pg_least(int64_t one, int64_t other) {
    return one < other ? one : other;
}

static inline int64_t pg_most(int64_t one, int64_t other) {
    return one > other ? one : other;
}

/* Gives value * times / over, or 0 for a division by 0. */
static inline int64_t pg_scale(int64_t value, int64_t times, int64_t over) {
    return over ? (int64_t) __extension__((__int128)value * times / over) : 0;
}

typedef struct pg_figure_total {
    int64_t estimated; /* the part of the sum that is in calls which were only timed */
    int64_t in_rank;   /* the sum so far for the rank that is being added up */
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
    bool lacks_row;      /* a recorder left one out */
    bool has_own_rows;   /* some row is one thread's */
    int64_t timed_calls; /* which were not counted */
    int rank;            /* the one that is being added up */
    int64_t members[2];  /* by pg_among */
    /* Each is -1 if the rows do not tell. The last is that of threads outside the region. */
    int64_t elapsed_ns, most_elapsed_ns, cpu_ns, other_cpu_ns;
    bool is_elapsed_estimate;
    int64_t *sums; /* or whatever stands for the whole, by the event's kind */
    pg_figure_total figures[];
} pg_total;

/* When a row's calls were, and what else the process did meanwhile. */
typedef struct pg_row_times {
    int64_t first_ns, last_ns; /* the first begin and the last end, by the calendar's clock */
    /* The shares of a process's rows add up to the time that the region was open on any of them.
     * It is -1 if the row's file tells none of these. */
    int64_t elapsed_share_ns;
    int64_t lost_calls;           /* which ended, and are in no figure */
    int64_t cpu_ns, other_cpu_ns; /* of its thread and of the process's others, or both -1 */
    bool is_estimate;             /* the share is */
} pg_row_times;
#define PG_UNKNOWN_TIMES ((pg_row_times){.elapsed_share_ns = -1, .cpu_ns = -1, .other_cpu_ns = -1})

typedef struct pg_row {
    pg_total *total;
    int rank;
    bool is_partial;
    int64_t thread;
    size_t recording;
    pg_row_times times;
    int64_t figures[];
} pg_row;

typedef struct pg_column {
    pg_kind kind;
    pg_domain domain;
    char *unit; /* or NULL if nothing tells */
    pg_formula *formula;
    size_t first_part, part_count;
} pg_column;

/* The process that made some of the rows. docs/reports.md tells what each fact is. A text that is
 * unknown is empty, and a number is -1. */
enum { PG_HOST, PG_COMMAND, PG_START, PG_JOB, PG_RUN, PG_LAUNCHER, PG_CPU, PG_RECORDING_TEXTS };
enum { PG_PROCESS, PG_RUN_START_US, PG_END_US, PG_CPU_NS, PG_UNCOUNTED_NS, PG_RECORDING_NUMBERS };
typedef struct pg_recording {
    pg_texts texts;
    int64_t numbers[PG_RECORDING_NUMBERS];
    uint64_t host_hash;
} pg_recording;

/* A warning or a remark. Its code says what it is, and notes.c makes its sentence. */
enum { PG_CODE, PG_SUBJECT, PG_DETAIL, PG_FILE, PG_NOTE_TEXTS };
typedef struct pg_note {
    pg_texts texts;
    int64_t number;
} pg_note;

/* Who writes a report or a profile. Zero is a process that only merged it. */
typedef struct pg_author {
    bool is_own;      /* this process recorded it */
    bool shares_path; /* other ranks may write to the path that this one is given */
    int rank;         /* what {rank} stands for */
} pg_author;

typedef struct pg_report {
    pg_column columns[PG_MAX_REGION_EVENTS];
    size_t part_count;
    bool has_kinds; /* other than a thread's count */
    pg_recording *recordings;
    size_t recording_count;
    pg_author author;
    pg_texts events, work, sources, skipped_events, skipped_reasons;
    pg_note *notes;
    size_t note_count;
    pg_metric *ratios; /* the built-in ones, and then the user's metrics */
    size_t ratio_count;
    char model[PG_MODEL_SIZE]; /* of the simulator, or empty if the counts are real */
    bool is_multiplexed;
    bool counts_processes; /* a row's thread is then a process */
    int launched_ranks;    /* 0 if no launcher said */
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

/* Without a counted call there is nothing to estimate the counts from, and they are 0. */
static inline bool pg_has_counts(const pg_total *total) {
    return total->timed_calls == 0 || total->timed_calls < total->sums[PG_CALLS];
}

static inline int64_t pg_counted_calls(const pg_row *row) {
    return row->thread == PG_TIMED_CALLS ? 0 : row->figures[PG_CALLS];
}

/* What the times of a recording's rows count from in a file. */
static inline int64_t pg_run_start_ns(const pg_report *report, size_t recording) {
    return 1000 * pg_most(report->recordings[recording].numbers[PG_RUN_START_US], 0);
}

/* Filling. A report remembers running out of memory, and pg_report_use then refuses it. */
pg_report *pg_report_new(const char *const *events, size_t count, const char *model);
void pg_report_add_text(pg_report *report, pg_texts *texts, const char *text);
/* Before any region, and once for an event. Gives false for a formula that is unsound. */
bool pg_report_describe(pg_report *report, size_t event, pg_kind kind, const char *unit,
                        const char *formula, size_t term_count);
/* The rows that follow are its. */
void pg_report_add_recording(pg_report *report, const char *const texts[PG_RECORDING_TEXTS],
                             const int64_t numbers[PG_RECORDING_NUMBERS]);
/* A text that the note lacks may be NULL. */
void pg_report_add_note(pg_report *report, const char *const texts[PG_NOTE_TEXTS], int64_t number);
void pg_report_free(pg_report *report);
/* Finds or adds a region. Gives NULL when out of memory, or when given NULL. */
pg_region *pg_report_region(pg_report *report, pg_region *parent, const char *name);
/* Gives false if the region's sums could overflow. */
bool pg_report_add(pg_report *report, pg_region *region, int rank, int64_t thread,
                   const int64_t *figures, const pg_row_times *times, bool is_partial);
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
/* Gives each region its `order`, from 0 up. */
void pg_number_regions(pg_report *report);
/* Walks the regions that have rows. Start with NULL. */
const pg_total *pg_report_next(const pg_report *report, const pg_total *total);
papigen_spread pg_spread(const pg_total *total, size_t figure, pg_among among);
/* A formula's value, from its terms among the figures. */
int64_t pg_formula_count(const pg_column *column, const int64_t *figures);
/* Adds the region's names, with slashes between them. */
void pg_add_region_path(pg_text *out, const pg_region *region);
bool pg_has_timed_calls(const pg_report *report);

/* estimates.c. Call the first once, when a new report has all of its counted rows. The second then
 * fills in the counts for a row of timed calls, or gives false if the region has no counted call.
 */
void pg_gather_counted_calls(pg_report *report);
bool pg_estimate_counts(const pg_report *report, const pg_total *total, int64_t *figures);

/* times.c */
void pg_total_times(pg_report *report);
/* For a row that is about to be added to the first, before its figures are. */
void pg_join_times(pg_row *first, const pg_row *row);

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
/* Gives NaN for no value, as after a division by zero. A row's elapsed time is its wall time. */
double pg_ratio_of(const pg_report *report, size_t ratio, const int64_t *figures,
                   int64_t elapsed_ns);
/* Adds the value for a file, or the text for none. */
void pg_print_ratio(pg_text *out, const pg_report *report, size_t ratio, const int64_t *figures,
                    int64_t elapsed_ns, const char *none);

/* by_name.c: a summed report with one region for each name that different threads have at different
 * paths. Gives NULL when out of memory. */
pg_report *pg_report_by_name(const pg_report *report);

void pg_report_table(const pg_report *report, pg_text *out);
/* These add sentences to the list, and return false when out of memory. */
bool pg_report_warnings(const pg_report *report, pg_texts *lines);
bool pg_report_coverage(const pg_report *report, pg_texts *lines);
/* What a reader must know beside the figures, a line for each thing. */
void pg_report_notes(const pg_report *report, pg_text *out);
void pg_report_csv(const pg_report *report, pg_text *out);
void pg_report_prometheus(const pg_report *report, pg_text *out);
void pg_report_json(const pg_report *report, pg_text *out);

/* The path's last dot and what follows it, or the path's end. */
const char *pg_extension_of(const char *path);
/* Writes where no other process of the run does, and gives that path unless `written` is NULL. Do
 * not hold the lock. */
int pg_write_output(pg_author author, const char *path, const pg_text *content, char **written,
                    const char *call, papigen_error *error);
/* Writes as pg_write_file does, but never over an output that another process has written since
 * this run began. It then changes `path` to one of this process's own. Do not hold the lock. */
int pg_write_beside_others(pg_text *path, size_t extension, const pg_text *content,
                           const char *call, papigen_error *error);

#endif
