/* Profilers: their set-up, and what they have sampled or merged. Everything here runs under the
 * lock, except looking up the names of the samples. */
#define _GNU_SOURCE
#include "sampler/profiler.h"

#include "base/clocks.h"
#include "base/handles.h"
#include "base/run.h"
#include "libpapi/session.h"
#include "profile/ranks.h"
#include "profile/rewriting.h"
#include "recorder/launch.h"
#include "sampler/samplers.h"
#include "selection/choice.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct profiler_state {
    pg_sampling_setup setup;
    pg_samples samples;
    pg_profile merged; /* it has the set-up's events too, so that no other period gets in */
    pg_profile
        named; /* the samples as results give them, from the first result to the next start */
    bool is_being_named; /* by a thread that has left the lock, and alone may use the samples */
    pg_launch launch;
    char source[PG_SOURCE_SIZE]; /* empty until the first start */
} profiler_state;

static pg_handles profilers;

/* It may leave the lock for a while, so the caller must hold that only once. */
static profiler_state *wait_for(papigen_profiler handle) {
    profiler_state *profiler = NULL;
    while ((profiler = pg_handle_peek(&profilers, handle)) && profiler->is_being_named) {
        pg_leave();
        usleep(1000);
        pg_lock();
    }
    return profiler;
}

static int find(papigen_profiler handle, profiler_state **profiler, const char *call,
                papigen_error *error) {
    *profiler = wait_for(handle);
    if (*profiler) {
        return PAPI_OK;
    }
    pg_fail(error, PAPI_ENOEVST, call, "Create a new profiler.", "the profiler %s",
            pg_handle_is_inherited(handle) ? "belongs to the parent of this forked process"
                                           : "is closed, or was never created");
    return PAPI_ENOEVST;
}

static int find_idle(papigen_profiler handle, profiler_state **profiler, const char *call,
                     papigen_error *error) {
    int status = find(handle, profiler, call, error);
    size_t count = status ? 0 : pg_samplers_running(&(*profiler)->samples);
    if (status == PAPI_OK && count == 0) {
        pg_collect(); /* what its last stops left in the buffers */
    }
    if (status != PAPI_OK || count == 0) {
        return status;
    }
    if ((*profiler)->setup.has_process) {
        return pg_fail(error, PAPI_EISRUN, call, "Stop it first.",
                       "the profiler is still sampling its process");
    }
    return pg_fail(error, PAPI_EISRUN, call, "Stop it on each thread that started it.",
                   "the profiler is still sampling %zu thread%s", count, count > 1 ? "s" : "");
}

static void free_profiler(profiler_state *profiler) {
    pg_samplers_drop(&profiler->samples);
    pg_samples_free(&profiler->samples);
    pg_profile_free(&profiler->merged);
    pg_profile_free(&profiler->named);
    free(profiler);
}

static void after_fork(void) {
    pg_samplers_after_fork();
    for (uint64_t handle = 0; (handle = pg_handle_next(&profilers, handle));) {
        profiler_state *profiler = pg_handle_peek(&profilers, handle);
        if (!profiler->is_being_named) { /* or the fork caught it halfway through a change */
            free_profiler(profiler);
        }
    }
    pg_handles_forget(&profilers);
}

int papigen_profiler_create(int bucket_bytes, papigen_profiler *profiler, papigen_error *error) {
    static pg_hooks hooks = {.thread_exit = pg_samplers_thread_exit, .after_fork = after_fork};
    const char *call = "profiler_create";
    PG_REQUIRE(profiler);
    pg_collector_prepare();
    profiler_state *state = calloc(1, sizeof *state);
    if (!state) {
        return pg_fail_memory(error, call);
    }
    state->samples.setup = &state->setup;
    state->samples.spaces.profile = &state->samples.profile;
    int status = pg_sampling_init(&state->setup, bucket_bytes, call, error);
    if (status == PAPI_OK) {
        pg_lock(); /* and not pg_enter: merging saved profiles needs no PAPI */
        pg_hooks_add(&hooks);
        *profiler = pg_handle_new(&profilers, state);
        pg_leave();
        status = *profiler ? PAPI_OK : pg_fail_memory(error, call);
    }
    if (status != PAPI_OK) {
        free(state);
    }
    return status;
}

int papigen_profiler_close(papigen_profiler profiler, papigen_error *error) {
    (void)error;
    pg_lock();
    wait_for(profiler);
    profiler_state *state = pg_handle_remove(&profilers, profiler);
    if (state) {
        free_profiler(state);
    }
    pg_leave();
    return PAPI_OK;
}

/* The set-up that an event would join, and how it would be sampled. */
typedef struct addition {
    pg_sampling_setup *setup;
    int64_t period;
    int flags;
} addition;

static int add_to_setup(const pg_choice *so_far, const pg_event *event, bool is_optional,
                        const void *context, const char *call, papigen_error *error) {
    (void)so_far, (void)is_optional;
    const addition *to = context;
    return pg_sampling_add(to->setup, event, to->period, to->flags, call, error);
}

static int add_events(profiler_state *profiler, const char *list, int64_t period, int flags,
                      const char *call, papigen_error *error) {
    pg_sampling_setup setup = profiler->setup;
    const pg_choice_rules rules = {.check = add_to_setup,
                                   .context = &(addition){&setup, period, flags}};
    pg_choice choice = {0};
    int status = pg_choose(&choice, &list, 1, &rules, call, error);
    if (status == PAPI_OK && choice.count == 0) {
        status = pg_fail(error, PAPI_ENOSUPP, call, choice.reasons.items[0],
                         "nothing in %s can be sampled", pg_show(list).text);
    }
    pg_profile *profiles[] = {&profiler->merged, &profiler->samples.profile};
    for (size_t event = profiler->setup.count; event < setup.count; event++) {
        for (size_t i = 0; status == PAPI_OK && i < 2; i++) {
            pg_id series = 0;
            profiles[i]->is_full = profiles[i]->has_failed = false;
            status = pg_profile_series(profiles[i], setup.events[event].event->name,
                                       setup.events[event].period, &series, call, error);
        }
    }
    for (size_t i = 0; status == PAPI_OK && i < choice.left_out.count; i++) {
        pg_profile_warn(&profiler->merged, "Left out %s: %s", choice.left_out.items[i],
                        choice.reasons.items[i]);
    }
    if (status == PAPI_OK) {
        pg_samplers_drop(&profiler->samples);
        profiler->setup = setup;
    }
    pg_choice_free(&choice);
    return status;
}

static int add_to_idle(papigen_profiler handle, const char *list, int64_t period, int flags,
                       const char *call, papigen_error *error) {
    profiler_state *profiler = NULL;
    int status = find_idle(handle, &profiler, call, error);
    return status ? status : add_events(profiler, list, period, flags, call, error);
}

int papigen_profiler_add_event(papigen_profiler profiler, const char *event, int64_t period,
                               int flags, papigen_error *error) {
    const char *call = "profiler_add_event";
    PG_REQUIRE(event);
    PG_RETURN_ENTERED(add_to_idle(profiler, event, period, flags, call, error));
}

static int attach(papigen_profiler handle, int64_t process, bool waits_for_exec,
                  papigen_error *error) {
    const char *call = "profiler_attach_process";
    if (process < 0 || process > INT_MAX) {
        return pg_fail(error, PAPI_EINVAL, call, "Give a process ID, or 0 for this process.",
                       "%" PRId64 " is not a process ID", process);
    }
    profiler_state *profiler = NULL;
    pg_lock();
    int status = find_idle(handle, &profiler, call, error);
    if (status == PAPI_OK) {
        pg_samplers_drop(&profiler->samples);
        profiler->setup.has_process = true;
        profiler->setup.process = (int)process;
        profiler->setup.waits_for_exec = waits_for_exec;
    }
    pg_leave();
    return status;
}

int papigen_profiler_attach_process(papigen_profiler profiler, int64_t pid, papigen_error *error) {
    return attach(profiler, pid, false, error);
}

int papigen_profiler_attach_command(papigen_profiler profiler, int64_t pid, papigen_error *error) {
    return attach(profiler, pid, true, error);
}

static int start(profiler_state *profiler, const char *call, papigen_error *error) {
    int status = profiler->setup.count > 0
                     ? PAPI_OK
                     : add_events(profiler, "perf::TASK-CLOCK", 0, 0, call, error);
    status = status ? status : pg_libdw_load(call, error);
    if (status == PAPI_OK && !profiler->source[0] &&
        (status = pg_launch_find(&profiler->launch, call, error)) == PAPI_OK) {
        pg_name_source(profiler->source, profiler->launch.rank);
    }
    if (status != PAPI_OK) {
        return status;
    }
    pg_profile_free(&profiler->named);
    return pg_samplers_start(&profiler->samples, call, error);
}

static int stop(profiler_state *profiler, const char *call, papigen_error *error) {
    return pg_samplers_stop(&profiler->samples, call, error);
}

static int run(int (*action)(profiler_state *, const char *, papigen_error *),
               papigen_profiler handle, const char *call, papigen_error *error) {
    int status = pg_enter(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    profiler_state *profiler = NULL;
    status = find(handle, &profiler, call, error);
    status = status ? status : action(profiler, call, error);
    pg_leave();
    return status;
}

int papigen_profiler_start(papigen_profiler profiler, papigen_error *error) {
    return run(start, profiler, "profiler_start", error);
}

int papigen_profiler_stop(papigen_profiler profiler, papigen_error *error) {
    return run(stop, profiler, "profiler_stop", error);
}

static void add_recording(pg_profile *profile, const profiler_state *profiler) {
    const pg_launch *launch = &profiler->launch;
    const pg_run *own = pg_this_run();
    char host[HOST_NAME_MAX + 1] = "", number[24];
    gethostname(host, sizeof host - 1);
    const char *texts[] = {profiler->source, host, launch->job, own->id, launch->launcher};
    const int64_t numbers[] = {launch->rank, launch->size, own->started_ns / 1000,
                               pg_clock_ns(CLOCK_REALTIME) / 1000};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        profile->has_failed |= !pg_texts_add(&profile->recordings, texts[i]);
    }
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        snprintf(number, sizeof number, "%" PRId64, numbers[i]);
        profile->has_failed |= !pg_texts_add(&profile->recordings, number);
    }
}

int pg_profiler_copy(papigen_profiler handle, pg_profile *copy, const char *call,
                     papigen_error *error) {
    *copy = (pg_profile){0};
    profiler_state *profiler = NULL;
    pg_lock();
    int status = find_idle(handle, &profiler, call, error);
    if (status == PAPI_OK && profiler->named.series_count == 0) {
        if (profiler->source[0]) {
            add_recording(&profiler->named, profiler);
        }
        /* It can take seconds, and most of the core would wait. */
        profiler->is_being_named = true;
        pg_leave();
        status = pg_samples_name(&profiler->samples, &profiler->named, call, error);
        pg_lock();
        profiler->is_being_named = false;
        if (status != PAPI_OK) {
            pg_profile_free(&profiler->named);
        }
    }
    status = status ? status : pg_profile_append(copy, &profiler->merged, call, error);
    status = status ? status : pg_profile_append(copy, &profiler->named, call, error);
    if (status == PAPI_OK && profiler->merged.recordings.count > 0) {
        pg_profile_count_ranks(copy);
        status = pg_profile_check(copy, call, error);
    }
    pg_leave();
    return status;
}

int pg_profiler_merge(papigen_profiler handle, const pg_profile *from, const char *call,
                      papigen_error *error) {
    profiler_state *profiler = NULL;
    pg_lock();
    int status = find(handle, &profiler, call, error);
    status = status ? status : pg_profile_merge(&profiler->merged, from, call, error);
    pg_leave();
    return status;
}

pg_author pg_profiler_author(papigen_profiler handle) {
    pg_lock();
    const profiler_state *profiler = pg_handle_peek(&profilers, handle);
    pg_author author =
        profiler && profiler->source[0] ? pg_launch_author(&profiler->launch) : (pg_author){0};
    pg_leave();
    return author;
}

bool pg_profiler_has_process(papigen_profiler handle) {
    pg_lock();
    const profiler_state *profiler = pg_handle_peek(&profilers, handle);
    bool has_process = profiler && profiler->setup.has_process;
    pg_leave();
    return has_process;
}

int pg_profiler_setup(papigen_profiler handle, const pg_sampling_setup **setup,
                      const pg_stream **stream, const char *call, papigen_error *error) {
    profiler_state *profiler = NULL;
    int status = find(handle, &profiler, call, error);
    if (status == PAPI_OK) {
        *setup = &profiler->setup;
        *stream = pg_samplers_own_stream(&profiler->samples);
    }
    return status;
}
