#include "profile/entries.h"

#include "profile/rewriting.h"

#include <stdlib.h>
#include <string.h>

/* A module keeps only its path, so that two builds of one library add up under the same names. */
static void blur(const void *context, const pg_profile *from, pg_id id, pg_stack *stack) {
    pg_detail detail = *(const pg_detail *)context;
    const pg_frame *frame = &from->frames[id];
    pg_module module = {.path = pg_module_path(from, frame)};
    pg_stack_push(stack, (pg_frame){.module = pg_profile_module(stack->profile, &module),
                                    .function = detail >= PG_BY_FUNCTION ? frame->function : NULL,
                                    .file = detail >= PG_BY_LINE ? frame->file : NULL,
                                    .line = detail >= PG_BY_LINE ? frame->line : 0});
}

bool pg_profile_summarise(pg_profile *summary, const pg_profile *profile, pg_detail detail) {
    *summary = (pg_profile){0};
    pg_rewriter rewriter = {.replace = blur, .context = &detail};
    return pg_profile_rewrite(summary, profile, &rewriter, "", NULL) == PAPI_OK;
}

static int compare_shares(const void *left, const void *right) {
    const pg_share *a = left, *b = right;
    int order = PG_COMPARE(b->own, a->own);
    order = order ? order : PG_COMPARE(b->cumulative, a->cumulative);
    order = order ? order : strcmp(a->module, b->module);
    order =
        order ? order : strcmp(pg_or_empty(a->frame->function), pg_or_empty(b->frame->function));
    order = order ? order : strcmp(pg_or_empty(a->frame->file), pg_or_empty(b->frame->file));
    return order ? order : PG_COMPARE(a->frame->line, b->frame->line);
}

static bool lacks_callers(const pg_profile *profile, const pg_stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        const pg_frame *frame = &profile->frames[stack->frames[i]];
        const char *label = frame->module == PG_NONE ? pg_or_empty(frame->function) : "";
        if (strcmp(label, PG_TRUNCATED) == 0 || strcmp(label, PG_PYTHON_UNREAD) == 0) {
            return true;
        }
    }
    return false;
}

/* Samples such as [unattributed] and [lost] belong to some function. Every run leaves a few. */
static int64_t without_stack(const pg_profile *profile, pg_id series) {
    enum { FEW = 2 };
    int64_t samples = 0;
    for (size_t i = 0; i < profile->call_count; i++) {
        const pg_call *call = &profile->calls[i];
        if (call->series == series && call->caller == PG_NONE &&
            profile->frames[call->frame].module == PG_NONE) {
            samples += call->samples;
        }
    }
    return samples > FEW && samples > profile->series[series].samples / 100 ? samples : 0;
}

pg_share *pg_profile_shares(const pg_profile *summary, pg_id series, size_t *count) {
    pg_share *shares = calloc(summary->frame_count + 1, sizeof *shares);
    /* A recursive function is in a stack many times, and must get its samples once. */
    const pg_call **credited = (const pg_call **)calloc(summary->frame_count + 1, sizeof(void *));
    *count = 0;
    if (!shares || !credited) {
        free(shares);
        free((void *)credited);
        return NULL;
    }
    pg_stack stack;
    int64_t partial = without_stack(summary, series);
    for (size_t i = 0; i < summary->call_count; i++) {
        const pg_call *call = &summary->calls[i];
        if (call->series != series || call->samples == 0) {
            continue;
        }
        shares[call->frame].own += call->samples;
        pg_stack_of(&stack, summary, call);
        int64_t if_partial = lacks_callers(summary, &stack) ? call->samples : 0;
        partial += if_partial;
        for (const pg_id *frame = stack.frames; frame < stack.frames + stack.depth; frame++) {
            shares[*frame].cumulative += credited[*frame] == call ? 0 : call->samples;
            shares[*frame].possible -= credited[*frame] == call ? 0 : if_partial;
            credited[*frame] = call;
        }
    }
    free((void *)credited);
    for (size_t i = 0; i < summary->frame_count; i++) {
        const pg_frame *frame = &summary->frames[i];
        if (shares[i].cumulative > 0) {
            shares[(*count)++] = (pg_share){frame, pg_module_path(summary, frame), shares[i].own,
                                            shares[i].cumulative, partial + shares[i].possible};
        }
    }
    qsort(shares, *count, sizeof *shares, compare_shares);
    return shares;
}

/* Gives false when out of memory. */
static bool list_series(const pg_profile *summary, pg_id id, papigen_profile_entry *all,
                        size_t *count) {
    const pg_series *series = &summary->series[id];
    const char *event = pg_result_text(all, series->event, SIZE_MAX);
    size_t share_count = 0;
    pg_share *shares = pg_profile_shares(summary, id, &share_count);
    if (!shares) {
        return false;
    }
    for (const pg_share *share = shares; share < shares + share_count && share->own > 0; share++) {
        all[(*count)++] = (papigen_profile_entry){
            .event = event,
            .period = series->period,
            .module = pg_result_text(all, share->module, SIZE_MAX),
            .function = pg_result_text(all, share->frame->function, SIZE_MAX),
            .file = pg_result_text(all, share->frame->file, SIZE_MAX),
            .line = share->frame->line,
            .samples = share->own,
            .share = (double)share->own / (double)series->samples,
        };
    }
    free(shares);
    return true;
}

int pg_profile_entries(const pg_profile *profile, pg_detail detail, papigen_profile_entry **entries,
                       size_t *count, const char *call, papigen_error *error) {
    pg_profile summary;
    bool is_whole = pg_profile_summarise(&summary, profile, detail);
    papigen_profile_entry *all = pg_result_new(summary.call_count, sizeof *all);
    size_t total = 0;
    for (pg_id i = 0; all && is_whole && i < summary.series_count; i++) {
        is_whole = list_series(&summary, i, all, &total);
    }
    pg_profile_free(&summary);
    if (!is_whole) {
        papigen_free(all);
        return pg_fail_memory(error, call);
    }
    return pg_give_list(all, total, (void *)entries, count, call, error);
}

int pg_profile_call_tree(const pg_profile *profile, papigen_profile_call **calls, size_t *count,
                         const char *call, papigen_error *error) {
    pg_profile summary;
    bool is_whole = pg_profile_summarise(&summary, profile, PG_BY_FUNCTION);
    size_t total = summary.call_count;
    papigen_profile_call *all = is_whole ? pg_result_new(total, sizeof *all) : NULL;
    for (size_t i = 0; all && i < total; i++) {
        const pg_call *each = &summary.calls[i];
        const pg_frame *frame = &summary.frames[each->frame];
        pg_text name = {0};
        pg_add_frame_name(&name, &summary, frame);
        all[i] = (papigen_profile_call){
            .event = pg_result_text(all, summary.series[each->series].event, SIZE_MAX),
            .period = summary.series[each->series].period,
            .caller = each->caller == PG_NONE ? -1 : (int)each->caller,
            .module = pg_result_text(all, pg_module_path(&summary, frame), SIZE_MAX),
            .function = pg_result_text(all, pg_text_string(&name), SIZE_MAX),
            .samples = each->samples,
        };
        pg_text_free(&name);
    }
    pg_profile_free(&summary);
    return pg_give_list(all, total, (void *)calls, count, call, error);
}

void pg_add_frame_name(pg_text *text, const pg_profile *profile, const pg_frame *frame) {
    const char *module = pg_module_name(pg_module_path(profile, frame));
    if (frame->function || frame->module == PG_NONE) {
        pg_text_add(text, frame->function ? frame->function : PG_UNATTRIBUTED);
    } else {
        pg_text_printf(text, module[0] == '[' ? "%s" : "[%s]", module);
    }
}
