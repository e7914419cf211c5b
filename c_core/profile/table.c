/* The table of top functions. What the limit leaves out is still shown, as one row. */
#include "profile/entries.h"
#include "profile/formats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FUNCTION_WIDTH = 40 };

/* In whole numbers, so that the locale cannot change the point. */
static void add_share(pg_text *output, const pg_series *series, int64_t samples) {
    int permille = (int)(1000.0 * (double)samples / (double)series->samples + 0.5);
    pg_text_printf(output, "%3d.%d%%", permille / 10, permille % 10);
}

/* Less than the last digit shown makes no difference. */
static bool is_lower_bound(const pg_series *series, const pg_share *share) {
    return share->module[0] && share->possible > series->samples / 1000;
}

static void add_row(pg_text *output, const pg_series *series, const pg_share *share,
                    const char *function) {
    pg_text_add(output, !share->frame                   ? "          "
                        : is_lower_bound(series, share) ? "  >="
                                                        : "    ");
    if (share->frame) {
        add_share(output, series, share->cumulative);
    }
    pg_text_printf(output, "%9" PRId64 "  ", share->own);
    add_share(output, series, share->own);
    pg_text_add(output, "  ");
    size_t start = output->size;
    pg_text_printable(output, function);
    if (share->module[0]) {
        size_t width = output->size - start;
        pg_text_printf(output, "%*s  ", width < FUNCTION_WIDTH ? (int)(FUNCTION_WIDTH - width) : 0,
                       "");
        pg_text_printable(output, pg_module_name(share->module));
    }
    pg_text_add(output, "\n");
}

static int compare_cumulative(const void *left, const void *right) {
    const pg_share *a = left, *b = right;
    int order = PG_COMPARE(b->cumulative, a->cumulative);
    return order ? order : PG_COMPARE(a->frame, b->frame);
}

/* Shows up to `most` functions, and gives where the rest begin. */
static pg_share *add_functions(pg_text *output, const pg_series *series, pg_share *share,
                               const pg_share *end, size_t most) {
    for (; share < end && most > 0; share++) {
        if (share->module[0]) {
            const char *function = share->frame->function;
            add_row(output, series, share, function ? function : "[unknown]");
            most--;
        }
    }
    return share;
}

/* A Python function's module is its source file. Those of Python itself and of installed packages
 * are not the user's own. */
static bool is_users_script(const pg_profile *profile, const pg_frame *frame) {
    static const char *const installed[] = {"<frozen ", "/lib/python3", "/lib64/python3",
                                            "/site-packages/", "/dist-packages/"};
    bool is_script = frame->file && strcmp(frame->file, pg_module_path(profile, frame)) == 0;
    for (size_t i = 0; is_script && i < sizeof installed / sizeof *installed; i++) {
        is_script = !strstr(frame->file, installed[i]);
    }
    return is_script;
}

/* Gives a flag for each of the summary's modules, to be freed, or NULL when out of memory. */
static bool *find_users_scripts(const pg_profile *profile, pg_profile *summary) {
    size_t count = summary->module_count;
    bool *is_users = calloc(count + 1, sizeof *is_users);
    for (size_t i = 0; is_users && i < profile->frame_count; i++) {
        const pg_frame *frame = &profile->frames[i];
        if (is_users_script(profile, frame)) {
            pg_id module = pg_profile_module(summary, &(pg_module){.path = frame->file});
            is_users[module < count ? module : count] = true;
        }
    }
    return is_users;
}

/* Moves up to `most` of the user's Python functions to the front, ranked with their callees. Their
 * samples fall in the interpreter, whose functions would otherwise fill the table. */
static size_t put_users_first(pg_share *shares, size_t count, const bool *is_users, size_t most) {
    size_t moved = 0;
    for (; moved < most; moved++) {
        pg_share *best = NULL;
        for (pg_share *share = shares + moved; share < shares + count; share++) {
            if (share->module[0] && is_users[share->frame->module] &&
                (!best || share->cumulative > best->cumulative)) {
                best = share;
            }
        }
        if (!best) {
            break;
        }
        pg_share chosen = *best;
        memmove(shares + moved + 1, shares + moved, (size_t)(best - shares - moved) * sizeof *best);
        shares[moved] = chosen;
    }
    return moved;
}

static void add_series(pg_text *output, const pg_series *series, pg_share *shares, size_t count,
                       const bool *is_users, size_t limit) {
    pg_text_printable(output, series->event);
    pg_text_printf(output, ": %" PRId64 " samples, one in every %" PRId64 "\n", series->samples,
                   series->period);
    pg_text_printf(output, "cumulative  samples     own  %-*s  module\n", FUNCTION_WIDTH,
                   "function");
    const pg_share *end = shares + count;
    size_t users = put_users_first(shares, count, is_users, limit / 2);
    pg_share *rest = add_functions(output, series, shares, end, users + limit);
    /* A caller may have few samples of its own, as a script that only calls libraries has. */
    qsort(rest, (size_t)(end - rest), sizeof *rest, compare_cumulative);
    rest = add_functions(output, series, rest, end, limit / 2 - users);
    pg_share left_out = {.module = ""};
    size_t functions = 0;
    for (; rest < end; rest++) {
        functions += rest->module[0] != '\0';
        left_out.own += rest->module[0] ? rest->own : 0;
    }
    if (functions > 0) {
        char label[40];
        snprintf(label, sizeof label, "[%zu more]", functions);
        add_row(output, series, &left_out, label);
    }
    for (const pg_share *share = shares; share < end; share++) {
        if (!share->module[0]) {
            const char *label = share->frame->function;
            add_row(output, series, share, label ? label : PG_UNATTRIBUTED);
        }
    }
}

static void add_advice(pg_text *output, const pg_series *series, const pg_share *shares,
                       size_t count) {
    enum { ENOUGH_SAMPLES = 10 };
    if (series->samples == 0) {
        pg_text_add(output, "note: the sampled threads did less than one period's work. Choose a "
                            "shorter period, or sample the whole process.\n");
    }
    bool has_bounds = false;
    for (const pg_share *share = shares; share < shares + count; share++) {
        has_bounds |= is_lower_bound(series, share);
        if (!share->module[0] && !share->frame->function && share->own >= ENOUGH_SAMPLES &&
            share->own > series->samples / 3) {
            pg_text_add(output, "note: " PG_UNATTRIBUTED " is what threads did short of a period, "
                                "and for a clock the kernel's share where that is not sampled.\n");
        }
    }
    if (has_bounds) {
        pg_text_add(output, "note: >= marks a lower bound, because some samples lack callers.\n");
    }
}

void pg_profile_to_table(const pg_profile *profile, size_t limit, pg_text *output) {
    pg_profile summary;
    output->failed |= !pg_profile_summarise(&summary, profile, PG_BY_FUNCTION);
    bool *is_users = find_users_scripts(profile, &summary);
    output->failed |= !is_users;
    for (pg_id i = 0; !output->failed && i < summary.series_count; i++) {
        size_t count = 0;
        pg_share *shares = pg_profile_shares(&summary, i, &count);
        output->failed |= !shares;
        pg_text_add(output, i ? "\n" : "");
        if (shares) {
            add_series(output, &summary.series[i], shares, count, is_users,
                       limit ? limit : 2 * count);
            add_advice(output, &summary.series[i], shares, count);
        }
        free(shares);
    }
    for (size_t i = 0; i < profile->warnings.count; i++) {
        pg_text_add(output, "warning: ");
        pg_text_printable(output, profile->warnings.items[i]);
        pg_text_add(output, "\n");
    }
    free(is_users);
    pg_profile_free(&summary);
}
