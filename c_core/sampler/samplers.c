#include "sampler/samplers.h"

#include "base/lock.h"

#include <stdlib.h>

/* A profiler's stream for one thread or for its process, from the first start on. */
typedef struct sampler {
    uint64_t thread; /* or 0 for the process */
    pg_stream stream;
    struct sampler *next;
} sampler;

static sampler *samplers;

static uint64_t thread_for(const pg_samples *samples) {
    return samples->setup->has_process ? 0 : pg_thread_serial();
}

static sampler *sampler_for(const pg_samples *samples) {
    sampler *found = samplers;
    while (found &&
           (found->stream.source.samples != samples || found->thread != thread_for(samples))) {
        found = found->next;
    }
    return found;
}

static const char *subject_of(const pg_samples *samples) {
    return samples->setup->has_process ? "its process" : "this thread";
}

typedef bool sampler_test(const sampler *each, const void *context);

/* Stops and closes those that pass the test, and gives whether there were any. */
static bool drop_samplers(sampler_test *test, const void *context) {
    bool has_dropped = false;
    for (sampler **link = &samplers; *link;) {
        sampler *each = *link;
        if (test(each, context)) {
            *link = each->next;
            pg_stream_close(&each->stream, false);
            free(each);
            has_dropped = true;
        } else {
            link = &each->next;
        }
    }
    return has_dropped;
}

static bool is_of_profiler(const sampler *each, const void *samples) {
    return each->stream.source.samples == samples;
}

static bool is_of_this_thread(const sampler *each, const void *unused) {
    (void)unused;
    return each->thread == pg_thread_serial();
}

static bool is_idle_besides(const sampler *each, const void *spared) {
    return !each->stream.is_running && each != spared;
}

static bool is_this_one(const sampler *each, const void *wanted) {
    return each == wanted;
}

size_t pg_samplers_running(const pg_samples *samples) {
    size_t count = 0;
    for (const sampler *each = samplers; each; each = each->next) {
        count += is_of_profiler(each, samples) && each->stream.is_running;
    }
    return count;
}

const pg_stream *pg_samplers_own_stream(const pg_samples *samples) {
    const sampler *own = sampler_for(samples);
    return own && own->stream.is_running ? &own->stream : NULL;
}

int pg_samplers_start(pg_samples *samples, const char *call, papigen_error *error) {
    sampler *own = sampler_for(samples);
    if (own && own->stream.is_running) {
        return pg_fail(error, PAPI_EISRUN, call, "Stop it first.",
                       "the profiler is sampling %s already", subject_of(samples));
    }
    int status = own ? PAPI_OK : pg_check_reading(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    if (!own) {
        own = calloc(1, sizeof *own);
        if (!own) {
            return pg_fail_memory(error, call);
        }
        *own = (sampler){thread_for(samples), .next = samplers};
        own->stream.source.samples = samples;
        samplers = own;
    }
    int problem = pg_stream_start(&own->stream);
    /* Stopped streams keep descriptors and locked memory. */
    if (problem && drop_samplers(is_idle_besides, own)) {
        problem = pg_stream_start(&own->stream);
    }
    status = problem ? pg_stream_fail(&own->stream, problem, call, error) : PAPI_OK;
    if (problem) {
        drop_samplers(is_this_one, own);
    }
    return status;
}

int pg_samplers_stop(const pg_samples *samples, const char *call, papigen_error *error) {
    sampler *own = sampler_for(samples);
    if (!own || !own->stream.is_running) {
        return pg_fail(error, PAPI_ENOTRUN, call,
                       samples->setup->has_process ? "Start it first."
                                                   : "Stop it on the thread that started it.",
                       "the profiler is not sampling %s", subject_of(samples));
    }
    pg_stream_stop(&own->stream);
    if (!pg_stream_may_stay_open(&own->stream)) {
        drop_samplers(is_this_one, own);
    }
    return PAPI_OK;
}

void pg_samplers_drop(const pg_samples *samples) {
    drop_samplers(is_of_profiler, samples);
}

void pg_samplers_thread_exit(void) {
    drop_samplers(is_of_this_thread, NULL);
}

void pg_samplers_after_fork(void) {
    pg_collector_after_fork();
    for (sampler *each = samplers; each; each = each->next) {
        pg_stream_close(&each->stream, true);
    }
}
