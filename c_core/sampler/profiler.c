/* Profilers, and the threads that they sample. Everything here happens under the lock. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sampler/profiler.h"

#include "base/handles.h"
#include "counting/counters.h"
#include "libpapi/session.h"
#include "sampler/overflow.h"
#include "sampler/ring.h"
#include "sampler/standby.h"

#include <stdlib.h>

typedef struct profiler_state {
    pg_sampling_setup setup;
    pg_profile results;
    size_t sampled_threads;
} profiler_state;

/* One thread, from its start to its stop. */
typedef struct sampler {
    profiler_state *profiler;
    uint64_t thread;
    pg_counters counters;
    pg_histograms histograms;
    pg_signal_gate *gate;
    pg_pacer pacer;
    struct sampler *next;
} sampler;

static pg_handles profilers;
static sampler *samplers;

static int find(papigen_profiler handle, profiler_state **profiler, const char *call,
                papigen_error *error) {
    *profiler = pg_handle_peek(&profilers, handle);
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
    if (status == PAPI_OK && (*profiler)->sampled_threads > 0) {
        size_t count = (*profiler)->sampled_threads;
        return pg_fail(error, PAPI_EISRUN, call, "Stop it on each thread that started it.",
                       "the profiler is still sampling %zu thread%s", count, count > 1 ? "s" : "");
    }
    return status;
}

static sampler *own_sampler(void) {
    sampler *found = samplers;
    while (found && found->thread != pg_thread_serial()) {
        found = found->next;
    }
    return found;
}

static void forget(sampler *old) {
    sampler **link = &samplers;
    while (*link != old) {
        link = &(*link)->next;
    }
    *link = old->next;
    old->profiler->sampled_threads--;
    pg_histograms_free(&old->histograms);
    free(old);
}

/* Ends sampling from any thread, and keeps nothing. */
static void discard(sampler *old) {
    if (old->gate) {
        pg_signal_close(old->gate);
    }
    pg_pacer_stop(&old->pacer);
    pg_counters_release(&old->counters);
    pg_signal_release();
    forget(old);
}

/* Ends sampling on its own thread, and keeps the samples. */
static int finish(sampler *own, const char *call, papigen_error *error) {
    int64_t counts[PG_MAX_SAMPLED_EVENTS];
    pg_signal_close(own->gate);
    own->gate = NULL;
    if (pg_signal_was_held_up()) {
        pg_profile_warn(&own->profiler->results,
                        "Samples may be missing, because a thread blocked the profiler's signal or "
                        "got it late. Leave SIGRTMIN+2 unblocked while sampling.");
    }
    int status = pg_counters_stop(&own->counters, counts);
    status = status ? pg_counters_fail(&own->counters, status, call, error)
                    : pg_histograms_collect(&own->histograms, &own->profiler->setup, counts,
                                            &own->profiler->results, call, error);
    if (status != PAPI_OK) {
        pg_profile_warn(&own->profiler->results,
                        "A thread's samples are missing, because stopping it failed.");
    }
    discard(own);
    return status;
}

static void free_profiler(profiler_state *profiler) {
    if (profiler->setup.count > 0) {
        pg_standby_release();
    }
    pg_profile_free(&profiler->results);
    free(profiler);
}

static void on_thread_exit(void) {
    sampler *own = own_sampler();
    if (own) {
        finish(own, "profiler_stop", NULL);
    }
}

static void after_fork(void) {
    pg_signal_after_fork();
    while (samplers) {
        pg_pacer_close(&samplers->pacer);
        forget(samplers);
    }
    for (uint64_t handle = 0; (handle = pg_handle_next(&profilers, handle));) {
        free_profiler(pg_handle_peek(&profilers, handle));
    }
    pg_handles_forget(&profilers);
}

int papigen_profiler_create(int bucket_bytes, papigen_profiler *profiler, papigen_error *error) {
    static pg_hooks hooks = {.thread_exit = on_thread_exit, .after_fork = after_fork};
    const char *call = "profiler_create";
    if (!profiler) {
        return pg_fail_null(error, call, "profiler");
    }
    profiler_state *state = calloc(1, sizeof *state);
    if (!state) {
        return pg_fail_memory(error, call);
    }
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
    profiler_state *state = pg_handle_remove(&profilers, profiler);
    if (state) {
        for (sampler *each = samplers, *next; each; each = next) {
            next = each->next;
            if (each->profiler == state) {
                discard(each);
            }
        }
        free_profiler(state);
    }
    pg_leave();
    return PAPI_OK;
}

static int add_event(profiler_state *profiler, const char *event, int64_t period, int flags,
                     const char *call, papigen_error *error) {
    pg_sampling_setup setup = profiler->setup;
    size_t last = setup.count, series = 0;
    int status = pg_sampling_add(&setup, event, period, flags, call, error);
    if (status == PAPI_OK) {
        status = pg_profile_series(&profiler->results, setup.events[last]->name,
                                   setup.periods[last], &series, call, error);
    }
    if (status == PAPI_OK) {
        profiler->setup = setup;
        if (setup.count == 1) {
            pg_standby_hold();
        }
    }
    return status;
}

int papigen_profiler_add_event(papigen_profiler profiler, const char *event, int64_t period,
                               int flags, papigen_error *error) {
    const char *call = "profiler_add_event";
    int status = event ? pg_enter(call, error) : pg_fail_null(error, call, "event");
    if (status != PAPI_OK) {
        return status;
    }
    profiler_state *state = NULL;
    status = find_idle(profiler, &state, call, error);
    status = status ? status : add_event(state, event, period, flags, call, error);
    pg_leave();
    return status;
}

static int arm(sampler *own, const char *call, papigen_error *error) {
    const pg_sampling_setup *setup = &own->profiler->setup;
    pg_plan plan = {.events = setup->events, .count = setup->count, .engine = PG_LIBPAPI_AS_IT_IS};
    int status = pg_histograms_create(&own->histograms, setup, call, error);
    status = status ? status : pg_counters_build(&own->counters, &plan, call, error);
    for (size_t i = 0; status == PAPI_OK && i < setup->count; i++) {
        status = pg_sample_into(pg_histograms_of(&own->histograms, i),
                                own->histograms.modules.count, own->counters.number,
                                setup->events[i]->counted_code, setup->periods[i], setup->flags[i]);
        if (status != PAPI_OK) {
            pg_fail(error, status, call,
                    "Sample perf::TASK-CLOCK, which needs no hardware support.",
                    "the kernel or libpapi refuses to sample %s", setup->events[i]->name);
            pg_error_set_event(error, setup->events[i]->name);
        }
    }
    return status ? status : pg_signal_install(call, error);
}

static int start(profiler_state *profiler, const char *call, papigen_error *error) {
    if (profiler->setup.count == 0) {
        return pg_fail(error, PAPI_EINVAL, call, "Add an event first.",
                       "the profiler has no events");
    }
    if (own_sampler()) {
        return pg_fail(error, PAPI_EISRUN, call, "Stop that first.",
                       "a profiler is sampling this thread already");
    }
    sampler *own = calloc(1, sizeof *own);
    if (!own) {
        return pg_fail_memory(error, call);
    }
    own->profiler = profiler;
    own->thread = pg_thread_serial();
    own->next = samplers;
    samplers = own;
    profiler->sampled_threads++;

    pg_yield_counters();
    int component = profiler->setup.events[0]->component;
    pg_signal_hold(pg_component(component)->sampling_signal);
    pg_ring_watch();
    int status = arm(own, call, error);
    status = status ? status : pg_counters_start(&own->counters, call, error);
    int ring_status = pg_ring_check(call, error);
    status = ring_status ? ring_status : status;
    if (status != PAPI_OK) {
        discard(own);
        return status;
    }
    own->gate = pg_signal_open(&profiler->setup, &own->pacer);
    return PAPI_OK;
}

static int stop(profiler_state *profiler, const char *call, papigen_error *error) {
    sampler *own = own_sampler();
    if (!own || own->profiler != profiler) {
        return pg_fail(error, PAPI_ENOTRUN, call, "Stop it on the thread that started it.",
                       "the profiler is not sampling this thread");
    }
    return finish(own, call, error);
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

int pg_profiler_copy(papigen_profiler handle, pg_profile *copy, const char *call,
                     papigen_error *error) {
    *copy = (pg_profile){0};
    profiler_state *profiler = NULL;
    pg_lock();
    int status = find_idle(handle, &profiler, call, error);
    status = status ? status : pg_profile_merge(copy, &profiler->results, call, error);
    pg_leave();
    return status;
}

int pg_profiler_merge(papigen_profiler handle, const pg_profile *from, const char *call,
                      papigen_error *error) {
    profiler_state *profiler = NULL;
    pg_lock();
    int status = find(handle, &profiler, call, error);
    status = status ? status : pg_profile_merge(&profiler->results, from, call, error);
    pg_leave();
    return status;
}

int pg_profiler_setup(papigen_profiler handle, const pg_sampling_setup **setup,
                      const pg_histograms **histograms, const char *call, papigen_error *error) {
    profiler_state *profiler = NULL;
    int status = find(handle, &profiler, call, error);
    if (status == PAPI_OK) {
        const sampler *own = own_sampler();
        *setup = &profiler->setup;
        *histograms = own && own->profiler == profiler ? &own->histograms : NULL;
    }
    return status;
}
