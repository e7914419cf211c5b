/* PAPI's own regions. After any misuse libpapi drops all results, and may shut itself down, so
 * every call is checked before it gets there. */
#define _GNU_SOURCE
#include "counting/counters.h"
#include "events/names.h"
#include "libpapi/own_regions.h"
#include "libpapi/patches.h"
#include "libpapi/registration.h"
#include "libpapi/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NESTED = 10, MOST_EVENTS = 64 };

static _Thread_local char *open_regions[MOST_NESTED];
static _Thread_local size_t depth;
static _Thread_local bool is_counting;

static size_t open_everywhere;
static bool has_begun;
static const char *why_unusable;
/* PAPI_EVENTS as libpapi must spell it. */
static char *respelled_events;
/* The exit handler that libpapi tried to install. */
static void (*write_results)(void *);
static bool expects_handler;
static pg_function real_atexit, real_getenv;

static int keep_exit_handler(void (*handler)(void *), void *argument, void *module) {
    if (pg_holds_lock() && expects_handler) {
        expects_handler = false;
        write_results = handler;
        return 0;
    }
    return ((int (*)(void (*)(void *), void *, void *))real_atexit)(handler, argument, module);
}

static char *respelling_getenv(const char *name) {
    bool is_wanted = pg_holds_lock() && respelled_events && strcmp(name, "PAPI_EVENTS") == 0;
    return is_wanted ? respelled_events : ((char *(*)(const char *))real_getenv)(name);
}

static int end_innermost(void) {
    int status = pg_own_region_end(open_regions[--depth]);
    free(open_regions[depth]);
    open_everywhere--;
    return status;
}

static void end_open_regions(void) {
    while (depth > 0) {
        end_innermost();
    }
}

static void finish(void) {
    if (has_begun && write_results && !why_unusable) {
        write_results(NULL);
    }
    why_unusable = why_unusable ? why_unusable : "their results have been written";
}

static void finish_at_exit(void) {
    pg_lock();
    end_open_regions();
    finish();
    pg_leave();
}

/* libpapi would go on using the parent's sets. */
static void give_up_in_child(void) {
    while (depth > 0) {
        free(open_regions[--depth]);
    }
    open_everywhere = 0;
    if (has_begun) {
        why_unusable = "the parent process used them before it forked";
    }
}

static pg_hooks hooks = {.thread_exit = end_open_regions, .after_fork = give_up_in_child};

static int vouch(const pg_plan *plan, const char *call, papigen_error *error) {
    papigen_error why;
    int status = pg_libpapi_vouch(plan, call, &why);
    return status == PAPI_OK ? PAPI_OK
                             : PG_FAIL_ABOUT(why.event[0] ? why.event : NULL, status,
                                             "Use a Recorder, which can.", "%s", why.cause);
}

/* Tries the events as libpapi will group them: one set for each component. */
static int try_together(const pg_event *const *events, size_t count, const char *call,
                        papigen_error *error) {
    const pg_event *group[MOST_EVENTS];
    pg_plan plan = {.events = group, .engine = PG_LIBPAPI_AS_IT_IS};
    for (size_t i = 0; i < count; i++) {
        if (events[i]->component == events[count - 1]->component) {
            group[plan.count++] = events[i];
        }
    }
    plan.multiplex = events[count - 1]->component == 0 && getenv("PAPI_MULTIPLEX");
    int status = pg_plan_try(&plan, call, error);
    return status == PAPI_OK ? vouch(&plan, call, error) : status;
}

/* An item is an event, perhaps followed by =instant or =delta. */
static int respell_items(char *list, FILE *out, const char *call, papigen_error *error) {
    const pg_event *events[MOST_EVENTS];
    size_t count = 0;
    char *rest = NULL;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        if (count == MOST_EVENTS) {
            return pg_fail(error, PAPI_ECOUNT, call, "Use a Recorder.",
                           "PAPI_EVENTS has more than %d events", MOST_EVENTS);
        }
        char *instant = strstr(item, "=instant");
        char *ending = instant ? instant : strstr(item, "=delta");
        if (ending) {
            *ending = '\0';
        }
        int status = pg_event_find(item, &events[count++], call, error);
        status = status == PAPI_OK ? try_together(events, count, call, error) : status;
        if (status != PAPI_OK) {
            return status;
        }
        const pg_event *event = events[count - 1];
        if (event->is_float) {
            return pg_fail_event(error, PAPI_EINVAL, call, event->name, "Use an event set.",
                                 "its value is floating-point, and these regions take integers");
        }
        fprintf(out, "%s%s%s", count > 1 ? "," : "", event->counted_name,
                instant ? "=instant" : "");
    }
    return PAPI_OK;
}

/* libpapi drops without a word any event that it cannot count. */
static int check_events(const char *call, papigen_error *error) {
    const char *chosen = has_begun ? respelled_events : getenv("PAPI_EVENTS");
    if (!chosen || !chosen[0]) {
        /* These two are among libpapi's defaults. */
        const pg_event *clock = NULL, *cycles = NULL;
        int status = pg_event_find("perf::TASK-CLOCK", &clock, call, error);
        if (status == PAPI_OK && pg_event_find("PAPI_TOT_CYC", &cycles, call, NULL) == PAPI_OK) {
            status = vouch(&(pg_plan){.events = &cycles, .count = 1}, call, error);
        }
        return status == PAPI_OK ? try_together(&clock, 1, call, error) : status;
    }
    char *list = strdup(chosen);
    char *respelled = NULL;
    size_t size = 0;
    FILE *out = list ? open_memstream(&respelled, &size) : NULL;
    int status = out ? respell_items(list, out, call, error) : pg_fail_memory(error, call);
    if (out && fclose(out) != 0) {
        status = pg_fail_memory(error, call);
    }
    free(list);
    free(status == PAPI_OK ? respelled_events : respelled);
    if (status == PAPI_OK) {
        respelled_events = respelled;
    }
    return status;
}

static int pass_on_respelling(const char *call, papigen_error *error) {
    const char *typed = getenv("PAPI_EVENTS");
    if (!typed || !respelled_events || strcmp(typed, respelled_events) == 0) {
        return PAPI_OK;
    }
    pg_patch_apply(PG_PATCH_GETENV, (pg_function)respelling_getenv, &real_getenv);
    return pg_patch_require(PG_PATCH_GETENV, NULL, call, error);
}

static int prepare_to_count(const char *call, papigen_error *error) {
    pg_yield_counters();
    if (pg_libpapi_counts_here()) {
        return pg_fail(error, PAPI_EISRUN, call, "Stop that first.",
                       "this thread is already counting through libpapi, in a set, a region, a "
                       "profiler or a rate call");
    }
    int status = check_events(call, error);
    if (status == PAPI_OK && !has_begun) {
        status = pass_on_respelling(call, error);
    }
    if (status == PAPI_OK && !has_begun) {
        pg_hooks_add(&hooks);
        expects_handler =
            pg_patch_apply(PG_PATCH_ATEXIT, (pg_function)keep_exit_handler, &real_atexit);
        atexit(finish_at_exit);
    }
    return status;
}

static int check_usable(const char *call, papigen_error *error) {
    if (why_unusable) {
        return pg_fail(error, PAPI_ENOTRUN, call, "Use a Recorder.",
                       "PAPI's own regions cannot be used any more, because %s", why_unusable);
    }
    return PAPI_OK;
}

static int check_name(const char *region, const char *call, papigen_error *error) {
    for (const char *next = region; *next; next++) {
        if (*next == '"' || *next == '\\' || (unsigned char)*next < ' ') {
            return pg_fail(error, PAPI_EINVAL, call, "Rename the region, or use a Recorder.",
                           "libpapi would write invalid JSON for the name %s, which has a quote, "
                           "a backslash or a control character",
                           region);
        }
    }
    return check_usable(call, error);
}

static int begin(const char *region, const char *call, papigen_error *error) {
    int status = check_name(region, call, error);
    if (status == PAPI_OK && depth == MOST_NESTED) {
        return pg_fail(error, PAPI_EINVAL, call, "Use a Recorder, which nests much deeper.",
                       "PAPI's own regions nest at most %d deep", MOST_NESTED);
    }
    if (status == PAPI_OK && !is_counting) {
        status = prepare_to_count(call, error);
    }
    if (status != PAPI_OK) {
        return status;
    }
    open_regions[depth] = strdup(region);
    if (!open_regions[depth]) {
        return pg_fail_memory(error, call);
    }
    status = pg_own_region_begin(region);
    expects_handler = false;
    if (status != PAPI_OK) {
        free(open_regions[depth]);
        return pg_fail_status(error, status, call);
    }
    depth++;
    open_everywhere++;
    is_counting = has_begun = true;
    /* libpapi writes the results of listed threads only. */
    pg_keep_thread_listed();
    return PAPI_OK;
}

static int check_innermost(const char *region, const char *call, papigen_error *error) {
    int status = check_name(region, call, error);
    if (status == PAPI_OK && depth == 0) {
        return pg_fail(error, PAPI_EINVAL, call, "Begin it first, on the same thread.",
                       "the region %s is not open on this thread", region);
    }
    if (status == PAPI_OK && strcmp(region, open_regions[depth - 1]) != 0) {
        return pg_fail(error, PAPI_EINVAL, call,
                       "End regions in the reverse order of beginning them.",
                       "the innermost open region is %s, not %s", open_regions[depth - 1], region);
    }
    return status;
}

static int read_region(const char *region, const char *call, papigen_error *error) {
    int status = check_innermost(region, call, error);
    return status == PAPI_OK ? pg_check_status(pg_own_region_read(region), call, error) : status;
}

static int end(const char *region, const char *call, papigen_error *error) {
    int status = check_innermost(region, call, error);
    return status == PAPI_OK ? pg_check_status(end_innermost(), call, error) : status;
}

static int stop(const char *call, papigen_error *error) {
    if (!is_counting) {
        return pg_fail(error, PAPI_ENOTRUN, call, "Begin a region first.",
                       "PAPI's own regions are not counting on this thread");
    }
    if (depth > 0) {
        return pg_fail(error, PAPI_EISRUN, call, "End it first.", "the region %s is still open",
                       open_regions[depth - 1]);
    }
    is_counting = false;
    return pg_check_status(pg_own_regions_stop(), call, error);
}

static int finish_now(const char *call, papigen_error *error) {
    if (open_everywhere > 0) {
        return pg_fail(error, PAPI_EISRUN, call, "End them first.", "%zu regions are still open",
                       open_everywhere);
    }
    if (has_begun && !write_results) {
        pg_patch_note(PG_PATCH_ATEXIT, false);
        return pg_patch_require(PG_PATCH_ATEXIT, NULL, call, error);
    }
    finish();
    return PAPI_OK;
}

#define RETURN_CHECKED(work)                                                                       \
    if (!pg_own_regions_exist()) {                                                                 \
        return pg_fail_missing(error, call, "PAPI_hl_region_begin");                               \
    }                                                                                              \
    PG_RETURN_ENTERED(work)

int papigen_hl_region_begin(const char *region, papigen_error *error) {
    const char *call = "hl_region_begin";
    PG_REQUIRE(region);
    RETURN_CHECKED(begin(region, call, error));
}

int papigen_hl_read(const char *region, papigen_error *error) {
    const char *call = "hl_read";
    PG_REQUIRE(region);
    RETURN_CHECKED(read_region(region, call, error));
}

int papigen_hl_region_end(const char *region, papigen_error *error) {
    const char *call = "hl_region_end";
    PG_REQUIRE(region);
    RETURN_CHECKED(end(region, call, error));
}

int papigen_hl_stop(papigen_error *error) {
    const char *call = "hl_stop";
    RETURN_CHECKED(stop(call, error));
}

int papigen_hl_finish(papigen_error *error) {
    const char *call = "hl_finish";
    RETURN_CHECKED(finish_now(call, error));
}
