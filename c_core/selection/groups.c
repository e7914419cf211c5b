/* docs/groups.md has the format of a group's file. */
#define _GNU_SOURCE
#include "selection/groups.h"

#include "base/metric.h"
#include "counting/counters.h"
#include "events/cpus.h"
#include "events/names.h"
#include "libpapi/session.h"
#include "selection/group_files.h"

#include <stdlib.h>
#include <string.h>

/* Of events, each choice counting as one. Metrics that are left out share a list with them. */
enum { MOST_NAMES = 256, MOST_ENTRIES = MOST_NAMES + PG_MAX_METRICS };

typedef struct reading {
    void *root; /* of the result */
    papigen_event_group *group;
    const char **events, **labels, **metrics, **formulas, **left_out, **reasons;
    /* Each name in the file, and the event that was taken for it or NULL. */
    const char *names[MOST_NAMES], *taken[MOST_NAMES];
    const char *metric_names[PG_MAX_METRICS];
    size_t name_count, metric_count;
    bool has_too_many;
    /* The lines are for another CPU, or an earlier section was for this one. */
    bool is_skipping, has_matched;
    bool names_any_event; /* for whatever CPU */
} reading;

static const char *keep(const reading *work, const char *text) {
    pg_text valid = {0};
    pg_text_utf8(&valid, text);
    const char *kept = pg_result_text(work->root, pg_text_string(&valid), SIZE_MAX);
    pg_text_free(&valid);
    return kept;
}

static void leave_out(const reading *work, const char *name, const papigen_error *why) {
    work->left_out[work->group->left_out_count++] = keep(work, name);
    work->reasons[work->group->reasons_count++] = keep(work, pg_reason_of(why).text);
}

void pg_explain_lacking_term(papigen_error *why) {
    papigen_error unknown = *why;
    pg_fail(why, PAPI_ENOEVNT, "", "", "it needs %s, which was left out", unknown.event);
}

static const char *take_if_it_counts(const reading *work, const char *name, const char *label,
                                     papigen_error *why) {
    const pg_event *event = NULL;
    if (pg_ready("", why) != PAPI_OK || pg_event_find(name, &event, "", why) != PAPI_OK ||
        pg_event_try(event, "", why) != PAPI_OK) {
        return NULL;
    }
    size_t place = 0;
    while (place < work->group->events_count && strcmp(work->events[place], event->name) != 0) {
        place++;
    }
    if (place == work->group->events_count) {
        work->events[work->group->events_count++] = keep(work, event->name);
        work->labels[work->group->labels_count++] = keep(work, label);
    }
    return event->name;
}

/* Gives false if there is no room. */
static bool add_name(reading *work, const char *name) {
    work->has_too_many = work->name_count == MOST_NAMES;
    if (!work->has_too_many) {
        work->names[work->name_count++] = keep(work, name);
    }
    return !work->has_too_many;
}

/* Gives the count of the names if it is none of them. */
static size_t find_name(const reading *work, const char *name) {
    size_t place = 0;
    while (place < work->name_count && strcasecmp(work->names[place], name) != 0) {
        place++;
    }
    return place;
}

/* Takes the first of the choices that counts. If none does, the first tells why. */
static const char *take_event(reading *work, const char *label, char *choices) {
    size_t first = work->name_count, tried = 0;
    const char *taken = NULL;
    papigen_error why;
    if (*label) {
        add_name(work, label);
    }
    for (const char *name; (name = pg_next_choice(&choices)) && add_name(work, name);) {
        taken = taken ? taken : take_if_it_counts(work, name, label, tried++ ? NULL : &why);
    }
    for (size_t i = first; i < work->name_count; i++) {
        work->taken[i] = taken;
    }
    if (!taken && tried > 0) {
        leave_out(work, work->names[first], &why);
    }
    return taken;
}

static const char *find_or_take(void *context, const char *name, size_t *term) {
    reading *work = context;
    *term = PG_FIRST_COUNT;
    work->names_any_event = true;
    size_t place = find_name(work, name);
    if (work->is_skipping || place < work->name_count) {
        return work->is_skipping ? name : work->taken[place];
    }
    char *copy = strdup(name);
    const char *taken = take_event(work, "", copy);
    free(copy);
    return taken;
}

/* Cuts "LABEL =" off the line, and gives the label or "". In NAME=instant and NAME.u=1 the = is
 * the name's. */
static const char *cut_label(char **line) {
    char *label = *line, *sign = label + strcspn(label, "=:/|");
    size_t before = (size_t)(sign - label);
    bool is_qualifier = memchr(label, '.', before) && strcspn(label, " \t") > before;
    if (*sign != '=' || is_qualifier || strncasecmp(sign, "=instant", strlen("=instant")) == 0 ||
        strncasecmp(sign, "=delta", strlen("=delta")) == 0) {
        return "";
    }
    *sign = '\0';
    *line = sign + 1;
    return pg_trim(label);
}

static int read_event(reading *work, char *line, papigen_error *why) {
    const char *label = cut_label(&line);
    size_t term;
    work->names_any_event = true;
    if (work->is_skipping) {
        return PAPI_OK;
    }
    if (*label && (find_name(work, label) < work->name_count ||
                   pg_metric_word(label, strlen(label), &term))) {
        return pg_fail(why, PAPI_EINVAL, "", "Choose another label.", "%s has a meaning already",
                       pg_show(label).text);
    }
    take_event(work, label, line);
    return PAPI_OK;
}

static int read_lacks(reading *work, char *reason, papigen_error *why) {
    char *names = strsep(&reason, "=");
    if (!reason || !*(reason = pg_trim(reason))) {
        return pg_fail(why, PAPI_EINVAL, "", "Write: lacks NAME = REASON.", "there is no reason");
    }
    int length = (int)strlen(reason) - (reason[strlen(reason) - 1] == '.');
    pg_fail(why, PAPI_ENOEVNT, "", "", "%.*s", length, reason);
    for (const char *name; !work->is_skipping && (name = strsep(&names, " \t,"));) {
        if (*name && add_name(work, name)) {
            leave_out(work, name, why);
        }
    }
    return PAPI_OK;
}

/* Of the sections since the start or "cpu all", only the first that is for this CPU is taken. */
static int begin_section(reading *work, char *words, papigen_error *why) {
    if (strcasecmp(words, "all") == 0) {
        work->is_skipping = work->has_matched = false;
        return PAPI_OK;
    }
    bool matches = false;
    for (const char *word; (word = strsep(&words, " \t,"));) {
        bool is_other = strcasecmp(word, "other") == 0;
        if (*word && !is_other && !pg_is_cpu_word(word)) {
            return pg_fail(
                why, PAPI_EINVAL, "",
                "Give all, other, a name such as zen4, or an ID as in the doctor report.",
                "no CPU is called \"%s\"", pg_show(word).text);
        }
        matches |= is_other || pg_cpu_is(word);
    }
    work->is_skipping = !matches || work->has_matched;
    work->has_matched |= matches;
    return PAPI_OK;
}

/* A metric for another CPU is only checked. */
static int check_metric(reading *work, const char *name, const char *formula, papigen_error *why) {
    pg_metric metric;
    int status = pg_metric_read(&metric, name, formula, find_or_take, work, "", why);
    pg_metric_free(&metric);
    return status;
}

static int take_metric(reading *work, char *line, papigen_error *why) {
    char *formula = line;
    const char *name = pg_trim(strsep(&formula, "="));
    if (!formula) {
        return pg_fail(why, PAPI_EINVAL, "", "Write: metric NAME = FORMULA.", "there is no =");
    }
    if (work->is_skipping) {
        return check_metric(work, name, pg_trim(formula), why);
    }
    if (work->metric_count++ == PG_MAX_METRICS) {
        return pg_fail(why, PAPI_EINVAL, "", "Split the group.", "there are over %d metrics",
                       PG_MAX_METRICS);
    }
    for (size_t i = 0; i + 1 < work->metric_count; i++) {
        if (strcasecmp(work->metric_names[i], name) == 0) {
            return pg_fail(why, PAPI_EINVAL, "", "Rename one.",
                           "an earlier metric is called %s too", pg_show(name).text);
        }
    }
    work->metric_names[work->metric_count - 1] = name;
    pg_metric metric;
    int status = pg_metric_read(&metric, name, pg_trim(formula), find_or_take, work, "", why);
    if (status == PAPI_OK) {
        work->metrics[work->group->metrics_count++] = keep(work, metric.name);
        work->formulas[work->group->formulas_count++] = keep(work, metric.text);
        pg_metric_free(&metric);
    } else if (status == PAPI_ENOEVNT) {
        pg_explain_lacking_term(why);
        leave_out(work, name, why);
        status = PAPI_OK;
    }
    return status;
}

static int read_line(reading *work, char *line, papigen_error *why) {
    char *rest = pg_trim(line);
    if (!*rest || *rest == '#') {
        return PAPI_OK;
    }
    const char *word = strsep(&rest, " \t");
    /* A # inside a name has no space before it. */
    for (char *mark = rest; mark && (mark = strchr(mark, '#')); mark++) {
        if (mark == rest || mark[-1] == ' ' || mark[-1] == '\t') {
            *mark = '\0';
            break;
        }
    }
    rest = rest ? pg_trim(rest) : "";
    int status = PAPI_OK;
    if (*rest && strcasecmp(word, "format") == 0) {
        status =
            strcmp(rest, "1") == 0 || strcmp(rest, "2") == 0
                ? PAPI_OK
                : pg_fail(why, PAPI_EINVAL, "", "Use a newer papigen.",
                          "the format is %s, and this papigen reads 1 and 2", pg_show(rest).text);
    } else if (*rest && strcasecmp(word, "about") == 0) {
        work->group->description = work->is_skipping ? work->group->description : keep(work, rest);
    } else if (*rest && strcasecmp(word, "event") == 0) {
        status = read_event(work, rest, why);
    } else if (*rest && strcasecmp(word, "cpu") == 0) {
        status = begin_section(work, rest, why);
    } else if (*rest && strcasecmp(word, "lacks") == 0) {
        status = read_lacks(work, rest, why);
    } else if (*rest && strcasecmp(word, "metric") == 0) {
        status = take_metric(work, rest, why);
    } else {
        status = pg_fail(why, PAPI_EINVAL, "",
                         "A line is format 2, about TEXT, cpu NAME, event NAME, metric NAME = "
                         "FORMULA, or lacks NAME = REASON.",
                         *rest ? "\"%s\" starts no kind of line" : "\"%s\" stands alone",
                         pg_show(word).text);
    }
    return work->has_too_many ? pg_fail(why, PAPI_EINVAL, "", "Split the group.",
                                        "over %d events are named", MOST_NAMES)
                              : status;
}

static int read_lines(reading *work, char *text, const char *call, papigen_error *error) {
    const char *file = work->group->path[0] ? work->group->path : work->group->name;
    text += text && pg_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    const char *line_end = text && strchr(text, '\n') ? "\n" : "\r";
    for (int number = 1; text; number++) {
        papigen_error why;
        if (read_line(work, strsep(&text, line_end), &why) != PAPI_OK) {
            return pg_fail(error, why.code, call, why.cure, "%s, line %d: %s", pg_show(file).text,
                           number, why.cause);
        }
    }
    if (!work->names_any_event) {
        return pg_fail(error, PAPI_EINVAL, call, "Add a line: event NAME.", "%s names no event",
                       pg_show(file).text);
    }
    if (work->name_count == 0) {
        papigen_error why;
        pg_fail(&why, PAPI_ENOEVNT, "", "", "it has no section for this CPU, %s", pg_cpu_id());
        leave_out(work, work->group->name, &why);
    }
    return PAPI_OK;
}

/* A group whose file is unsound is also left out, as its only entry. */
static int fill(void *root, papigen_event_group *group, const char *name, const char *call,
                papigen_error *error) {
    const char **lists = pg_result_part(root, (size_t)6 * MOST_ENTRIES, sizeof *lists);
    if (!lists) {
        return pg_fail_memory(error, call);
    }
    reading work = {.root = root, .group = group};
    group->events = work.events = lists;
    group->labels = work.labels = lists += MOST_ENTRIES;
    group->metrics = work.metrics = lists += MOST_ENTRIES;
    group->formulas = work.formulas = lists += MOST_ENTRIES;
    group->left_out = work.left_out = lists += MOST_ENTRIES;
    group->reasons = work.reasons = lists + MOST_ENTRIES;
    pg_text path = {0}, content = {0};
    papigen_error why;
    int status = pg_group_load(name, &path, &content, call, &why);
    group->name = keep(&work, name);
    group->path = keep(&work, pg_text_string(&path));
    group->description = "";
    status = status           ? status
             : content.failed ? pg_fail_memory(&why, call)
                              : read_lines(&work, content.bytes, call, &why);
    if (status != PAPI_OK) {
        group->events_count = group->labels_count = group->metrics_count = group->formulas_count =
            0;
        group->left_out_count = group->reasons_count = 0;
        leave_out(&work, name, &why);
    }
    if (status != PAPI_OK && error) {
        *error = why;
    }
    pg_text_free(&path);
    pg_text_free(&content);
    return status;
}

int pg_group_find(const char *name, papigen_event_group **group, const char *call,
                  papigen_error *error) {
    papigen_event_group *root = pg_result_new(1, sizeof *root);
    int status = root ? fill(root, root, name, call, error) : PAPI_OK;
    if (status != PAPI_OK) {
        papigen_free(root);
    } else if ((status = pg_result_check(root, call, error)) == PAPI_OK) {
        *group = root;
    }
    return status;
}

int pg_group_require_events(const papigen_event_group *group, const char *call,
                            papigen_error *error) {
    return group->events_count > 0
               ? PAPI_OK
               : pg_fail(error, PAPI_ENOEVNT, call, "`papi groups` lists those that work here.",
                         "nothing in the group %s counts here. For %s, %.*s",
                         pg_show(group->name).text, group->left_out[0],
                         (int)strlen(group->reasons[0]) - 1, group->reasons[0]);
}

static int find_working(const char *name, papigen_event_group **group, const char *call,
                        papigen_error *error) {
    papigen_event_group *found = NULL;
    int status = pg_group_find(name + (*name == '@'), &found, call, error);
    if (found && (status = pg_group_require_events(found, call, error)) != PAPI_OK) {
        papigen_free(found);
    } else if (found) {
        *group = found;
    }
    return status;
}

int papigen_find_group(const char *name, papigen_event_group **group, papigen_error *error) {
    const char *call = "find_group";
    PG_REQUIRE(name);
    PG_REQUIRE(group);
    PG_RETURN_ENTERED(find_working(name, group, call, error));
}

static int list(papigen_event_group **groups, size_t *groups_count, const char *call,
                papigen_error *error) {
    pg_text names = {0};
    pg_group_names(&names);
    size_t count = 0;
    for (size_t at = 0; at < names.size; at++) {
        count += names.bytes[at] == '\0';
    }
    papigen_event_group *root = names.failed ? NULL : pg_result_new(count, sizeof *root);
    for (size_t i = 0, at = 0; root && i < count; i++, at += strlen(names.bytes + at) + 1) {
        fill(root, &root[i], names.bytes + at, call, NULL);
    }
    pg_text_free(&names);
    return pg_give_list(root, count, groups, groups_count, call, error);
}

int papigen_list_groups(papigen_event_group **groups, size_t *groups_count, papigen_error *error) {
    const char *call = "list_groups";
    PG_REQUIRE(groups);
    PG_REQUIRE(groups_count);
    PG_RETURN_ENTERED(list(groups, groups_count, call, error));
}
