/* A profile: a tree of calls with their samples, apart from how those were taken. */
#ifndef PG_PROFILE_PROFILE_H
#define PG_PROFILE_PROFILE_H

#include "base/text.h"
#include "profile/index.h"

/* Two hexadecimal digits a byte. Linkers write at most 32 bytes unless told otherwise. */
enum { PG_BUILD_ID_SIZE = 129, PG_DEEPEST = 1024 };

/* docs/saved-profiles.md lists them. */
enum { PG_RECORDING_FIELDS = 9 };

/* Labels that stand for callers which are not known. */
#define PG_TRUNCATED "[truncated]"
#define PG_PYTHON_UNREAD "[Python not read in time]"
/* Modules that have no file. */
#define PG_KERNEL "[kernel]"
#define PG_GENERATED "[generated]"

/* One event's samples. */
typedef struct pg_series {
    const char *event;
    int64_t period;
    int64_t samples;
} pg_series;

/* One stretch of code of an executable or a library. Addresses are as its file has them, so they
 * are the same in every run. Code that a run time names, such as a script, has only a path. */
typedef struct pg_module {
    const char *path;
    char build_id[PG_BUILD_ID_SIZE];
    uint64_t start, size, file_offset;
} pg_module;

/* A place in the code. A name that is not known is NULL. With no module the frame is a label such
 * as [lost], or with no name either, unattributed. */
typedef struct pg_frame {
    const char *function, *file;
    uint64_t address; /* a caller's lies within its call */
    pg_id module;
    int line, first_line;
    bool is_inlined; /* into its caller */
} pg_frame;

/* A frame under one chain of callers, with the samples that were taken in the frame itself. */
typedef struct pg_call {
    pg_id series, caller, frame; /* a caller comes before its callees */
    uint32_t depth;
    int64_t samples;
} pg_call;

/* CPU time in which an event has no samples, out of the whole that was timed. A clock's are both 0,
 * because its [unattributed] samples tell. */
typedef struct pg_gap {
    pg_id series;
    const char *cause; /* to follow "because", or NULL if it is too small to mention */
    int64_t missing_ns, whole_ns;
} pg_gap;

/* Zero is an empty profile. It keeps one copy of each text, module, frame and call, so memory grows
 * with the code that ran, and not with time. */
typedef struct pg_profile {
    pg_series *series;
    pg_module *modules;
    pg_frame *frames;
    pg_call *calls;
    pg_gap *gaps;
    pg_texts texts, warnings;
    pg_texts recordings; /* PG_RECORDING_FIELDS for each profiler whose samples it holds */
    size_t series_count, module_count, frame_count, call_count, gap_count;
    pg_index text_index, frame_index, call_index;
    bool is_full;           /* its owner wants nothing new in it */
    bool has_failed;        /* something new did not fit, and no sample is added from then on */
    const char *overflowed; /* the event whose count did not fit */
} pg_profile;

/* Frames of a profile, the innermost first. Set the depth to 0 to begin. */
typedef struct pg_stack {
    pg_profile *profile;
    size_t depth;
    pg_id frames[PG_DEEPEST];
} pg_stack;

/* These find an entry, or else add a copy. Those that give an ID give PG_NONE on failure. */
int pg_profile_series(pg_profile *profile, const char *event, int64_t period, pg_id *series,
                      const char *call, papigen_error *error);
pg_id pg_profile_module(pg_profile *profile, const pg_module *module);
pg_id pg_profile_frame(pg_profile *profile, pg_frame frame);
pg_id pg_profile_call(pg_profile *profile, pg_id series, pg_id caller, pg_id frame);

/* Adds a caller. A stack that is as deep as it can be ends with [truncated] instead. */
void pg_stack_push_id(pg_stack *stack, pg_id frame);
void pg_stack_push(pg_stack *stack, pg_frame frame);
void pg_stack_push_label(pg_stack *stack, const char *label);
/* Gives a call's frame and those of its callers. */
void pg_stack_of(pg_stack *stack, const pg_profile *profile, const pg_call *innermost);

void pg_profile_count(pg_profile *profile, pg_id call, int64_t samples);
void pg_profile_add(const pg_stack *stack, pg_id series, int64_t samples);
/* Adds any number of samples with no stack. A NULL label leaves them unattributed. */
void pg_profile_add_label(pg_profile *profile, pg_id series, const char *label, int64_t samples);
/* Adds it to any gap of the same event and cause. */
void pg_profile_add_gap(pg_profile *profile, pg_gap gap);
/* Adds a warning, unless it is there already or memory has run out. */
void pg_profile_warn(pg_profile *profile, const char *format, ...) PG_PRINTF(2);

/* Fails if anything could not be added. */
int pg_profile_check(const pg_profile *profile, const char *call, papigen_error *error);
void pg_profile_free(pg_profile *profile);

/* Whether two modules are the same code, whatever their paths. */
bool pg_same_code(const pg_module *a, const pg_module *b);
/* The last part of a path. */
const char *pg_module_name(const char *path);

static inline const char *pg_module_path(const pg_profile *profile, const pg_frame *frame) {
    return frame->module == PG_NONE ? "" : profile->modules[frame->module].path;
}

static inline const char *pg_or_empty(const char *text) {
    return text ? text : "";
}

#define PG_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
