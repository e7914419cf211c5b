#include "sampler/stream.h"

#include "base/descriptors.h"
#include "base/lock.h"
#include "counting/requests.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void read_taps(const pg_stream *stream, pg_tap_reading sums[PG_MAX_SAMPLED_EVENTS]) {
    memset(sums, 0, PG_MAX_SAMPLED_EVENTS * sizeof *sums);
    for (const pg_tap *tap = stream->taps; tap < stream->taps + stream->tap_count; tap++) {
        pg_tap_reading reading = {0}, *sum = &sums[tap->event];
        if (read(tap->descriptor, &reading, sizeof reading) > 0) {
            sum->count += reading.count;
            sum->enabled += reading.enabled;
            sum->running += reading.running;
            sum->lost += reading.lost;
            sum->counters += reading.count > 0;
            sum->elsewhere += tap->is_stand_in ? reading.running : 0;
        }
    }
    for (size_t i = 0; !stream->tells_losses && i < pg_stream_buffer_count(stream); i++) {
        sums[i / stream->source.places].lost += stream->source.buffers[i].lost;
    }
}

/* No records came while a process was not sampled, so what was known of it may be out of date. */
static bool look_at_process(pg_samples *samples) {
    pg_collector_lock();
    if (samples->setup->has_process) {
        pg_spaces_forget(&samples->spaces);
    }
    const pg_space *space = pg_space_of(&samples->spaces, pg_sampled_process(samples->setup));
    bool is_python = space && space->python.runtime;
    pg_collector_unlock();
    return is_python;
}

int pg_stream_start(pg_stream *stream) {
    const pg_sampling_setup *setup = stream->source.samples->setup;
    bool was_open = stream->source.buffers != NULL;
    if (pg_python_signal_is_lost(stream->python_signal)) {
        pg_stream_close(stream, false); /* or it would go on sending it */
        was_open = false;
    }
    bool is_python = look_at_process(stream->source.samples);
    if (setup->uses_pmu) {
        pg_yield_counters();
    }
    int problem = was_open ? 0 : pg_taps_open(stream, is_python);
    if (problem) {
        pg_stream_close(stream, false);
        return problem;
    }
    if (was_open && setup->has_process) {
        for (size_t i = 0; i < pg_stream_buffer_count(stream); i++) {
            pg_buffer_discard(&stream->source.buffers[i]);
        }
        read_taps(stream, stream->earlier);
    }
    pg_collector_lock();
    if (setup->process && !was_open) {
        pg_spaces_look_again(&stream->source.samples->spaces); /* it ran on meanwhile */
    }
    pg_collector_add(&stream->source);
    pg_collector_unlock();
    stream->is_running = true;
    pg_python_signal_start(stream->python_signal);
    if (was_open || !setup->has_process) {
        pg_taps_switch(stream, PERF_EVENT_IOC_ENABLE);
    }
    return 0;
}

/* Each of a thread's counters for an event is enabled all the while, and one of them should run. */
static bool had_to_share(const pg_stream *stream, size_t event, const pg_tap_reading *now) {
    const pg_sampled_event *sampled = &stream->source.samples->setup->events[event];
    size_t counters = stream->source.places, kinds = 0;
    if (sampled->event->terms[0]->only_kind && !stream->source.samples->setup->has_process) {
        return false; /* its time with no counter looks like time on another kind of core */
    }
    if (counters == 1 && pg_cpu_is_hybrid() && pg_is_generic_event(&sampled->request)) {
        pg_core_kinds(&kinds);
        counters = kinds;
    }
    uint64_t enabled = (now->enabled - stream->earlier[event].enabled) / counters;
    uint64_t running = now->running - stream->earlier[event].running;
    return pg_is_core_event(&sampled->request) && running < enabled - enabled / 20;
}

static void add_times(const pg_stream *stream, size_t event, const pg_tap_reading *now) {
    const pg_tap_reading *earlier = &stream->earlier[event];
    pg_tally *tally = &stream->source.samples->tallies[event];
    uint64_t running = now->running - earlier->running;
    uint64_t stood_in = now->elsewhere - earlier->elsewhere;
    tally->sampled_ns += running - stood_in;
    /* A thread has one counter for all CPUs, which is enabled but does not run on the others. */
    tally->elsewhere_ns += stream->source.samples->setup->has_process
                               ? stood_in
                               : now->enabled - earlier->enabled - running;
}

void pg_stream_stop(pg_stream *stream) {
    pg_samples *samples = stream->source.samples;
    pg_tap_reading now[PG_MAX_SAMPLED_EVENTS];
    pg_taps_switch(stream, PERF_EVENT_IOC_DISABLE);
    pg_python_signal_stop(stream->python_signal);
    pg_collector_lock();
    if (stream->may_be_read_later) {
        pg_collector_remove_soon(&stream->source);
    } else {
        pg_collector_remove(&stream->source);
    }
    if (pg_python_signal_is_lost(stream->python_signal)) {
        stream->lacks_signal = true;
        pg_python_signal_warn(&samples->profile);
    }
    read_taps(stream, now);
    for (size_t i = 0; i < samples->setup->count; i++) {
        samples->tallies[i].count += now[i].count - stream->earlier[i].count;
        samples->tallies[i].lost += now[i].lost - stream->earlier[i].lost;
        samples->tallies[i].counters += now[i].counters - stream->earlier[i].counters;
        add_times(stream, i, &now[i]);
        if (had_to_share(stream, i, &now[i])) {
            pg_profile_warn(&samples->profile,
                            "%s was sampled for only a part of the time, because it had no counter "
                            "for the rest. Count and sample fewer hardware events at once.",
                            samples->setup->events[i].event->name);
        }
        stream->earlier[i] = now[i];
    }
    pg_collector_unlock();
    stream->is_running = false;
}

/* The kernel gives out the lowest free number, so the newest one tells how many are in use. */
bool pg_stream_may_stay_open(const pg_stream *stream) {
    return stream->tap_count > 0 && !pg_buffers_are_scarce() && !stream->lacks_signal &&
           (size_t)stream->taps[stream->tap_count - 1].descriptor < pg_descriptors_allowance();
}

void pg_stream_close(pg_stream *stream, bool is_inherited) {
    if (stream->is_running && !is_inherited) {
        pg_stream_stop(stream);
    }
    if (stream->source.buffers && !is_inherited) {
        pg_collector_lock();
        pg_collector_remove(&stream->source);
        pg_collector_unlock();
    }
    if (stream->source.buffers) {
        pg_taps_close(stream, is_inherited);
        pg_collector_release();
    }
    free(stream->source.buffers);
    free(stream->taps);
    *stream = (pg_stream){.source.samples = stream->source.samples, .refused = stream->refused};
}
