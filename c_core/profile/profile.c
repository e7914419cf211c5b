/* Building profiles. */
#define _GNU_SOURCE
#include "profile/profile.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for one more element. `array` points to the array, and `index` may be NULL. */
static bool make_room(pg_profile *profile, void *array, size_t count, size_t size, pg_index *index,
                      uint32_t hash) {
    void *elements = NULL;
    memcpy((void *)&elements, array, sizeof elements);
    elements = profile->is_full || profile->has_failed ? NULL : pg_grow(elements, count, size);
    if (elements) {
        memcpy(array, (const void *)&elements, sizeof elements);
    }
    profile->has_failed |= !elements || (index && !pg_index_add(index, hash));
    return !profile->has_failed;
}

static bool is_text(const void *texts, pg_id id, const void *text) {
    return strcmp(((char *const *)texts)[id], text) == 0;
}

/* Gives the profile's one copy, so that texts compare as pointers. It is NULL for an empty one. */
static const char *keep_text(pg_profile *profile, const char *text) {
    if (!text || !text[0]) {
        return NULL;
    }
    uint32_t hash = pg_hash(text, strlen(text));
    pg_id id =
        pg_index_find(&profile->text_index, hash, is_text, (void *)profile->texts.items, text);
    if (id != PG_NONE) {
        return profile->texts.items[id];
    }
    char *copy = strdup(text);
    profile->has_failed |= !copy;
    if (!make_room(profile, (void *)&profile->texts.items, profile->texts.count, sizeof copy,
                   &profile->text_index, hash)) {
        free(copy);
        return NULL;
    }
    return profile->texts.items[profile->texts.count++] = copy;
}

int pg_profile_series(pg_profile *profile, const char *event, int64_t period, pg_id *series,
                      const char *call, papigen_error *error) {
    for (*series = 0; *series < profile->series_count; ++*series) {
        const pg_series *known = &profile->series[*series];
        if (strcmp(known->event, event) != 0) {
            continue;
        }
        if (known->period == period) {
            return PAPI_OK;
        }
        return pg_fail(error, PAPI_ECNFLCT, call, "Use the same period in every run.",
                       "samples of %s at the periods %" PRId64 " and %" PRId64 " cannot be added",
                       event, known->period, period);
    }
    pg_series added = {.event = pg_or_empty(keep_text(profile, event)), .period = period};
    if (!make_room(profile, (void *)&profile->series, *series, sizeof added, NULL, 0)) {
        return pg_fail_memory(error, call);
    }
    profile->series[profile->series_count++] = added;
    return PAPI_OK;
}

bool pg_same_code(const pg_module *a, const pg_module *b) {
    return a->start == b->start && a->size == b->size && strcmp(a->build_id, b->build_id) == 0;
}

const char *pg_module_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

pg_id pg_profile_module(pg_profile *profile, const pg_module *module) {
    const char *path = keep_text(profile, module->path);
    for (pg_id id = 0; id < profile->module_count; id++) {
        if (profile->modules[id].path == path && pg_same_code(&profile->modules[id], module)) {
            return id;
        }
    }
    if (!path || !make_room(profile, (void *)&profile->modules, profile->module_count,
                            sizeof *module, NULL, 0)) {
        return PG_NONE;
    }
    profile->modules[profile->module_count] = *module;
    profile->modules[profile->module_count].path = path;
    return (pg_id)profile->module_count++;
}

typedef struct frame_key {
    uint64_t words[5];
} frame_key;

static frame_key key_of(const pg_frame *frame) {
    return (frame_key){{(uintptr_t)frame->function, (uintptr_t)frame->file, frame->address,
                        (uint64_t)frame->module << 1 | frame->is_inlined,
                        (uint64_t)frame->line << 32 | (uint32_t)frame->first_line}};
}

static bool is_frame(const void *frames, pg_id id, const void *key) {
    frame_key known = key_of((const pg_frame *)frames + id);
    return memcmp(&known, key, sizeof known) == 0;
}

pg_id pg_profile_frame(pg_profile *profile, pg_frame frame) {
    frame.function = keep_text(profile, frame.function);
    frame.file = keep_text(profile, frame.file);
    frame_key key = key_of(&frame);
    uint32_t hash = pg_hash(&key, sizeof key);
    pg_id id = pg_index_find(&profile->frame_index, hash, is_frame, profile->frames, &key);
    if (id == PG_NONE && make_room(profile, (void *)&profile->frames, profile->frame_count,
                                   sizeof frame, &profile->frame_index, hash)) {
        id = (pg_id)profile->frame_count++;
        profile->frames[id] = frame;
    }
    return id;
}

static bool is_call(const void *calls, pg_id id, const void *key) {
    const pg_call *known = (const pg_call *)calls + id;
    const pg_id *ids = key;
    return known->series == ids[0] && known->caller == ids[1] && known->frame == ids[2];
}

pg_id pg_profile_call(pg_profile *profile, pg_id series, pg_id caller, pg_id frame) {
    const pg_id key[] = {series, caller, frame, 0};
    uint32_t hash = pg_hash(key, sizeof key);
    pg_id id = pg_index_find(&profile->call_index, hash, is_call, profile->calls, key);
    if (id == PG_NONE && make_room(profile, (void *)&profile->calls, profile->call_count,
                                   sizeof(pg_call), &profile->call_index, hash)) {
        uint32_t depth = caller == PG_NONE ? 1 : profile->calls[caller].depth + 1;
        id = (pg_id)profile->call_count++;
        profile->calls[id] = (pg_call){series, caller, frame, depth, 0};
    }
    return id;
}

void pg_stack_push_id(pg_stack *stack, pg_id frame) {
    if (stack->depth == PG_DEEPEST) {
        frame = pg_profile_frame(stack->profile,
                                 (pg_frame){.module = PG_NONE, .function = PG_TRUNCATED});
        stack->depth--;
    }
    stack->frames[stack->depth++] = frame;
}

void pg_stack_push(pg_stack *stack, pg_frame frame) {
    pg_stack_push_id(stack, pg_profile_frame(stack->profile, frame));
}

void pg_stack_push_label(pg_stack *stack, const char *label) {
    pg_stack_push(stack, (pg_frame){.module = PG_NONE, .function = label});
}

void pg_stack_of(pg_stack *stack, const pg_profile *profile, const pg_call *innermost) {
    stack->depth = 0;
    for (const pg_call *each = innermost;; each = &profile->calls[each->caller]) {
        stack->frames[stack->depth++] = each->frame;
        if (each->caller == PG_NONE) {
            return;
        }
    }
}

/* Keeps samples times period within int64, so that no sum of a part of them can overflow. */
void pg_profile_count(pg_profile *profile, pg_id call, int64_t samples) {
    if (profile->has_failed) {
        return;
    }
    pg_series *series = &profile->series[profile->calls[call].series];
    if (samples > INT64_MAX / series->period - series->samples) {
        profile->overflowed = series->event;
        return;
    }
    series->samples += samples;
    profile->calls[call].samples += samples;
}

void pg_profile_add(const pg_stack *stack, pg_id series, int64_t samples) {
    pg_id call = PG_NONE;
    for (size_t i = stack->depth; i > 0; i--) {
        call = pg_profile_call(stack->profile, series, call, stack->frames[i - 1]);
    }
    pg_profile_count(stack->profile, call, samples);
}

void pg_profile_add_label(pg_profile *profile, pg_id series, const char *label, int64_t samples) {
    if (samples > 0) {
        pg_id frame = pg_profile_frame(profile, (pg_frame){.module = PG_NONE, .function = label});
        pg_profile_count(profile, pg_profile_call(profile, series, PG_NONE, frame), samples);
    }
}

void pg_profile_add_gap(pg_profile *profile, pg_gap gap) {
    gap.cause = keep_text(profile, gap.cause);
    for (size_t i = 0; i < profile->gap_count; i++) {
        pg_gap *known = &profile->gaps[i];
        if (known->series == gap.series && known->cause == gap.cause) {
            if (__builtin_add_overflow(known->missing_ns, gap.missing_ns, &known->missing_ns) ||
                __builtin_add_overflow(known->whole_ns, gap.whole_ns, &known->whole_ns)) {
                profile->overflowed = profile->series[gap.series].event;
            }
            return;
        }
    }
    if (make_room(profile, (void *)&profile->gaps, profile->gap_count, sizeof gap, NULL, 0)) {
        profile->gaps[profile->gap_count++] = gap;
    }
}

void pg_profile_warn(pg_profile *profile, const char *format, ...) {
    char *warning = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&warning, format, arguments);
    va_end(arguments);
    if (length < 0) {
        return;
    }
    for (size_t i = 0; i < profile->warnings.count; i++) {
        if (strcmp(profile->warnings.items[i], warning) == 0) {
            free(warning);
            return;
        }
    }
    char **grown = pg_grow((void *)profile->warnings.items, profile->warnings.count, sizeof *grown);
    if (!grown) {
        free(warning);
        return;
    }
    profile->warnings.items = grown;
    grown[profile->warnings.count++] = warning;
}

int pg_profile_check(const pg_profile *profile, const char *call, papigen_error *error) {
    if (profile->overflowed) {
        return pg_fail(error, PAPI_EINVAL, call, "Merge fewer profiles.",
                       "the count of %s would exceed 63 bits", profile->overflowed);
    }
    return profile->has_failed ? pg_fail_memory(error, call) : PAPI_OK;
}

void pg_profile_free(pg_profile *profile) {
    free(profile->series);
    free(profile->modules);
    free(profile->frames);
    free(profile->calls);
    free(profile->gaps);
    pg_texts_free(&profile->texts);
    pg_texts_free(&profile->warnings);
    pg_texts_free(&profile->recordings);
    pg_index_free(&profile->text_index);
    pg_index_free(&profile->frame_index);
    pg_index_free(&profile->call_index);
    *profile = (pg_profile){0};
}
