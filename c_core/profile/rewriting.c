#include "profile/rewriting.h"

#include <stdlib.h>

/* The frames that stand for one, as a part of `replacements`. It is empty until they are known. */
typedef struct span {
    size_t first, end;
} span;

typedef struct rewriting {
    const pg_profile *from;
    const pg_rewriter *rewriter;
    span *spans;
    pg_id *replacements;
    size_t replacement_count;
    pg_stack old, new, scratch;
} rewriting;

static span replacement_of(rewriting *work, pg_id frame) {
    span *known = &work->spans[frame];
    if (known->end > known->first) {
        return *known;
    }
    work->scratch.depth = 0;
    work->rewriter->replace(work->rewriter->context, work->from, frame, &work->scratch);
    known->first = work->replacement_count;
    for (size_t i = 0; i < work->scratch.depth; i++) {
        pg_id *grown = pg_grow(work->replacements, work->replacement_count, sizeof *grown);
        if (!grown) {
            work->new.profile->has_failed = true;
            break;
        }
        work->replacements = grown;
        grown[work->replacement_count++] = work->scratch.frames[i];
    }
    known->end = work->replacement_count;
    return *known;
}

static void rewrite_stack(rewriting *work) {
    work->new.depth = 0;
    for (size_t i = 0; i < work->old.depth; i++) {
        span frames = replacement_of(work, work->old.frames[i]);
        for (size_t at = frames.first; at < frames.end; at++) {
            pg_stack_push_id(&work->new, work->replacements[at]);
        }
    }
}

int pg_profile_rewrite(pg_profile *to, const pg_profile *from, const pg_rewriter *rewriter,
                       const char *call, papigen_error *error) {
    rewriting work = {from, rewriter, .spans = calloc(from->frame_count + 1, sizeof(span))};
    work.new.profile = work.scratch.profile = to;
    pg_id *series = calloc(from->series_count + 1, sizeof *series);
    to->has_failed |= !series || !work.spans;
    int status = PAPI_OK;
    for (size_t i = 0; !to->has_failed && status == PAPI_OK && i < from->series_count; i++) {
        status = pg_profile_series(to, from->series[i].event, from->series[i].period, &series[i],
                                   call, error);
    }
    for (size_t i = 0; series && work.spans && status == PAPI_OK && i < from->call_count; i++) {
        const pg_call *each = &from->calls[i];
        if (each->samples > 0) {
            pg_stack_of(&work.old, from, each);
            rewrite_stack(&work);
            pg_profile_add(&work.new, series[each->series], each->samples);
        }
    }
    for (size_t i = 0; !to->has_failed && status == PAPI_OK && i < from->gap_count; i++) {
        pg_gap gap = from->gaps[i];
        gap.series = series[gap.series];
        pg_profile_add_gap(to, gap);
    }
    for (size_t i = 0; i < from->warnings.count; i++) {
        pg_profile_warn(to, "%s", from->warnings.items[i]);
    }
    for (size_t i = 0; i < from->recordings.count; i++) {
        to->has_failed |= !pg_texts_add(&to->recordings, from->recordings.items[i]);
    }
    free(series);
    free(work.spans);
    free(work.replacements);
    return status ? status : pg_profile_check(to, call, error);
}

void pg_stack_push_from(pg_stack *stack, const pg_profile *from, pg_frame frame) {
    if (frame.module != PG_NONE) {
        frame.module = pg_profile_module(stack->profile, &from->modules[frame.module]);
    }
    pg_stack_push(stack, frame);
}

static void copy_frame(const void *context, const pg_profile *from, pg_id frame, pg_stack *stack) {
    (void)context;
    pg_stack_push_from(stack, from, from->frames[frame]);
}

int pg_profile_append(pg_profile *to, const pg_profile *from, const char *call,
                      papigen_error *error) {
    return pg_profile_rewrite(to, from, &(pg_rewriter){.replace = copy_frame}, call, error);
}

int pg_profile_merge(pg_profile *to, const pg_profile *from, const char *call,
                     papigen_error *error) {
    pg_profile sum = {0};
    int status = pg_profile_append(&sum, to, call, error);
    status = status ? status : pg_profile_append(&sum, from, call, error);
    pg_profile_free(status ? &sum : to);
    if (status == PAPI_OK) {
        *to = sum;
    }
    return status;
}
