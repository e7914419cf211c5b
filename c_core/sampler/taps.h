/* Opening and closing a stream: the kernel's counters and buffers that sample one thread, or one
 * process and its descendants. All of it needs the lock. */
#ifndef PG_SAMPLER_TAPS_H
#define PG_SAMPLER_TAPS_H

#include "sampler/collector.h"

/* A counter that leaves samples in one of the buffers. */
typedef struct pg_tap {
    int descriptor;
    size_t event;
    bool is_stand_in; /* a dummy event, on a kind of core that lacks the real one */
} pg_tap;

/* The sum of what one event's counters have read. */
typedef struct pg_tap_reading {
    uint64_t count, enabled, running, lost; /* as a counter's read gives them */
    uint64_t elsewhere;                     /* the running time of stand-ins */
    uint64_t counters;                      /* how many have counted anything */
} pg_tap_reading;

/* Zero but for the source's samples, it is closed. A stream that stays open from one run to the
 * next goes on within the period where it stopped. */
typedef struct pg_stream {
    pg_source source; /* a thread has one place, and a process one for each CPU */
    pg_tap *taps;
    size_t tap_count;
    pg_python_signal *python_signal; /* or NULL */
    bool lacks_signal;               /* SIGURG is needed, but the program handles or blocks it */
    bool is_running;
    bool tells_losses;      /* in its readings, and not only in the buffers */
    bool may_be_read_later; /* than its stop: no sample needs the process as it was then */
    size_t refused;         /* the event that was being opened last */
    pg_tap_reading earlier[PG_MAX_SAMPLED_EVENTS];
} pg_stream;

static inline size_t pg_stream_buffer_count(const pg_stream *stream) {
    return stream->source.samples->setup->count * stream->source.places;
}

int pg_sampled_process(const pg_sampling_setup *setup);

/* Gives 0, or an errno for pg_stream_fail. If it has `buffers` then, it holds the collector. */
int pg_taps_open(pg_stream *stream, bool is_python);
int pg_stream_fail(const pg_stream *stream, int why, const char *call, papigen_error *error);
/* The request is PERF_EVENT_IOC_ENABLE or PERF_EVENT_IOC_DISABLE. */
void pg_taps_switch(const pg_stream *stream, unsigned long request);
void pg_taps_close(pg_stream *stream, bool is_inherited);

#endif
