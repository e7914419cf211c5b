#include "profile/ranks.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LACKED "A merge lacked "

enum { RANK_FIELD = 5, SIZE_FIELD = 6, MOST_LISTED = 10 };

static void forget_earlier_counts(pg_texts *warnings) {
    size_t kept = 0;
    for (size_t i = 0; i < warnings->count; i++) {
        if (pg_has_prefix(warnings->items[i], LACKED)) {
            free(warnings->items[i]);
        } else {
            warnings->items[kept++] = warnings->items[i];
        }
    }
    warnings->count = kept;
}

static int compare_ranks(const void *left, const void *right) {
    return PG_COMPARE(*(const long *)left, *(const long *)right);
}

/* The ranks are in order, and may repeat. */
static void warn_of_others(pg_profile *profile, const long *ranks, size_t count, long launched) {
    pg_text listed = {0};
    long lacking = 0, next = 0;
    for (size_t i = 0; i <= count && next < launched; i++) {
        long end = i < count && ranks[i] < launched ? ranks[i] : launched;
        for (; next < end && lacking < MOST_LISTED; next++, lacking++) {
            pg_text_printf(&listed, lacking ? ", %ld" : "%ld", next);
        }
        if (next <= end) {
            lacking += end - next;
            next = end + (end < launched);
        }
    }
    if (lacking > 0) {
        pg_profile_warn(profile, LACKED "%ld of the %ld ranks: %s%s.", lacking, launched,
                        pg_text_string(&listed), lacking > MOST_LISTED ? ", ..." : "");
    }
    pg_text_free(&listed);
}

void pg_profile_count_ranks(pg_profile *profile) {
    const pg_texts *fields = &profile->recordings;
    long *ranks = calloc(fields->count / PG_RECORDING_FIELDS + 1, sizeof *ranks), launched = 0;
    if (!ranks) {
        profile->has_failed = true;
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < fields->count; i += PG_RECORDING_FIELDS) {
        long rank = strtol(fields->items[i + RANK_FIELD], NULL, 10);
        long size = strtol(fields->items[i + SIZE_FIELD], NULL, 10);
        if (rank > 0 || size > 1) { /* or no launcher started it */
            ranks[count++] = rank;
            launched = size > launched ? size : launched;
        }
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    forget_earlier_counts(&profile->warnings);
    warn_of_others(profile, ranks, count, launched);
    free(ranks);
}
