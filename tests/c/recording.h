/* What the tests of named regions share. */
#ifndef RECORDING_H
#define RECORDING_H

#include "harness.h"

#define NAMES(...) (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__}))
#define RECORDER(...) recorder_of(NAMES(__VA_ARGS__))
#define BEGIN(recorder, name) OK(papigen_recorder_begin(recorder, name, &error))
#define END(recorder, name) OK(papigen_recorder_end(recorder, name, &error))

papigen_recorder recorder_of(const char *const *events, size_t count);
void touch_in(papigen_recorder recorder, const char *name, long pages);

/* A region's total, with its first ten counts. */
typedef struct total {
    int64_t calls, counts[10], threads;
    bool is_partial;
    int64_t wall_ns;
} total;
/* The path is the names joined by slashes. A region that is not in the report has no threads. */
total total_of(papigen_recorder recorder, const char *path);

/* Gives papigen_report_table or its like for the recorder. It lasts until the next call. */
const char *shown(papigen_recorder recorder, int (*form)(papigen_report, char **, papigen_error *));

#endif
