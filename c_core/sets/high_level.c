/* PAPI's own regions. After any misuse libpapi drops all results, and may shut itself down, so
 * every call is checked before it gets there. */
#define _GNU_SOURCE
#include "counting/counters.h"
#include "counting/libpapi_engine.h"
#include "events/kinds.h"
#include "events/names.h"
#include "libpapi/environment.h"
#include "libpapi/own_regions.h"
#include "libpapi/own_regions_output.h"
#include "libpapi/registration.h"
#include "libpapi/session.h"
#include "sets/open_regions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EVENTS = 64 };

static _Thread_local bool is_counting;

static bool has_begun;
static const char *why_unusable;
/* PAPI_EVENTS as libpapi must spell it. */
static char *respelled_events;

static int finish(const char *call, papigen_error *error) {
    bool has_results = has_begun && !why_unusable;
    int status = has_results ? pg_own_output_check(call, error) : PAPI_OK;
    if (status != PAPI_OK) {
        return status;
    }
    why_unusable = why_unusable ? why_unusable : "their results have been written";
    return has_results ? pg_own_output_write(call, error) : PAPI_OK;
}

/* There is no caller to tell of a failure. */
static void finish_at_exit(void) {
    papigen_error why;
    pg_lock();
    if (!pg_open_regions_end_all()) {
        fputs("papigen: the results of PAPI's own regions are lost, because a thread that blocks "
              "SIGURG is inside one at exit. End its regions first.\n",
              stderr);
    } else if (!pg_own_output_is_libpapis() && finish("exit", &why) != PAPI_OK) {
        fprintf(stderr, "papigen: %s. %s\n", why.cause, why.cure);
    }
    why_unusable = why_unusable ? why_unusable : "the process is ending";
    pg_leave();
}

/* libpapi would go on using the parent's sets. */
static void give_up_in_child(void) {
    pg_open_regions_forget();
    if (has_begun) {
        why_unusable = "the parent process used them before it forked";
    }
}

static pg_hooks hooks = {.thread_exit = pg_open_regions_end_own, .after_fork = give_up_in_child};

static int check_for_libpapi(const pg_plan *plan, const char *call, papigen_error *error) {
    papigen_error why;
    int status = pg_libpapi_check(plan, call, &why);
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
    int status = check_for_libpapi(&plan, call, error);
    return status == PAPI_OK ? pg_plan_try(&plan, call, error) : status;
}

/* An item is an event, perhaps followed by =instant or =delta. */
static int respell_items(char *list, FILE *out, const char *call, papigen_error *error) {
    const pg_event *events[MOST_EVENTS];
    size_t count = 0;
    char *rest = NULL;
    /* libpapi takes an item with no = for the same type as the one before it. */
    bool follows_instant = false;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        if (count == MOST_EVENTS) {
            return pg_fail(error, PAPI_ECOUNT, call, "Use a Recorder.",
                           "PAPI_EVENTS has more than %d events", MOST_EVENTS);
        }
        const char *ending = pg_take_kind_ending(item);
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
        bool is_instant = ending ? strcmp(ending, "=instant") == 0 : event->kind == PG_LEVEL;
        bool has_value = strchr(event->counted_name, '=') != NULL;
        if (is_instant && has_value) {
            return pg_fail_event(
                error, PAPI_ENOSUPP, call, event->name, "Use a Recorder.",
                "libpapi would drop %s=instant, which has a second =", event->counted_name);
        }
        fprintf(out, "%s%s%s", count > 1 ? "," : "", event->counted_name,
                is_instant                      ? "=instant"
                : follows_instant && !has_value ? "=delta"
                                                : "");
        follows_instant = is_instant || strstr(event->counted_name, "nvml:::");
    }
    return PAPI_OK;
}

/* What to count in place of libpapi's defaults, or NULL if those will do. They are cycles, and in
 * some releases more. */
static const char *choose_defaults(void) {
    const pg_event *cycles = NULL;
    if (pg_event_find("PAPI_TOT_CYC", &cycles, "", NULL) != PAPI_OK ||
        pg_event_try(cycles, "", NULL) != PAPI_OK) {
        return "perf::TASK-CLOCK,perf::PAGE-FAULTS";
    }
    bool is_libpapis = cycles->counted_code == cycles->code;
    return is_libpapis && try_together(&cycles, 1, "", NULL) == PAPI_OK ? NULL : "PAPI_TOT_CYC";
}

/* libpapi drops without a word any event that it cannot count. */
static int check_events(const char *call, papigen_error *error) {
    const char *chosen = has_begun ? respelled_events : getenv("PAPI_EVENTS");
    if (!chosen || !chosen[strspn(chosen, ", \t\r\n")]) {
        chosen = choose_defaults();
    }
    if (!chosen) {
        free(respelled_events);
        respelled_events = NULL;
        return PAPI_OK;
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

static int prepare_to_count(const char *call, papigen_error *error) {
    if (pg_is_simulated()) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Use a Recorder.",
                       "libpapi counts these regions itself, and would count the simulator");
    }
    pg_yield_counters();
    if (pg_libpapi_counts_here()) {
        return pg_fail(error, PAPI_EISRUN, call, "Stop that first.",
                       "this thread is already counting through libpapi, in a set, a region or "
                       "a rate call");
    }
    int status = check_events(call, error);
    if (status == PAPI_OK && !has_begun) {
        status = pg_environment_override(PG_PAPI_EVENTS, respelled_events, call, error);
        status = status == PAPI_OK ? pg_own_output_prepare(call, error) : status;
    }
    if (status == PAPI_OK && !has_begun) {
        pg_hooks_add(&hooks);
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
    if (status == PAPI_OK && pg_open_region_count() == PG_MOST_OPEN_REGIONS) {
        return pg_fail(error, PAPI_EINVAL, call, "Use a Recorder, which nests much deeper.",
                       "PAPI's own regions nest at most %d deep", PG_MOST_OPEN_REGIONS);
    }
    if (status == PAPI_OK && !is_counting) {
        status = prepare_to_count(call, error);
    }
    if (status != PAPI_OK) {
        return status;
    }
    status = pg_open_region_begin(region);
    pg_own_output_settle();
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    is_counting = has_begun = true;
    /* libpapi writes the results of listed threads only. */
    pg_keep_thread_listed();
    return PAPI_OK;
}

static int check_innermost(const char *region, const char *call, papigen_error *error) {
    int status = check_name(region, call, error);
    if (status == PAPI_OK && pg_open_region_count() == 0) {
        return pg_fail(error, PAPI_EINVAL, call, "Begin it first, on the same thread.",
                       "the region %s is not open on this thread", region);
    }
    if (status == PAPI_OK && strcmp(region, pg_innermost_open_region()) != 0) {
        return pg_fail(
            error, PAPI_EINVAL, call, "End regions in the reverse order of beginning them.",
            "the innermost open region is %s, not %s", pg_innermost_open_region(), region);
    }
    return status;
}

static int read_region(const char *region, const char *call, papigen_error *error) {
    int status = check_innermost(region, call, error);
    return status == PAPI_OK ? pg_check_status(pg_own_region_read(region), call, error) : status;
}

static int end(const char *region, const char *call, papigen_error *error) {
    int status = check_innermost(region, call, error);
    return status == PAPI_OK ? pg_check_status(pg_open_region_end(), call, error) : status;
}

static int stop(const char *call, papigen_error *error) {
    if (!is_counting) {
        return pg_fail(error, PAPI_ENOTRUN, call, "Begin a region first.",
                       "PAPI's own regions are not counting on this thread");
    }
    if (pg_open_region_count() > 0) {
        return pg_fail(error, PAPI_EISRUN, call, "End it first.", "the region %s is still open",
                       pg_innermost_open_region());
    }
    is_counting = false;
    return pg_check_status(pg_own_regions_stop(), call, error);
}

static int finish_now(const char *call, papigen_error *error) {
    if (pg_open_regions_everywhere() > 0) {
        return pg_fail(error, PAPI_EISRUN, call, "End them first.", "%zu regions are still open",
                       pg_open_regions_everywhere());
    }
    return finish(call, error);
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
