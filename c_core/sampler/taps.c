#define _GNU_SOURCE
#include "sampler/taps.h"

#include "base/files.h"
#include "base/permissions.h"
#include "base/threads.h"
#include "counting/requests.h"
#include "profile/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LARGEST_BUFFER = 2 << 20 };
enum { ANY_CPU = -1, THIS_THREAD = 0, FORMAT_LOST = 1 << 4 /* from Linux 6.0 */ };

typedef struct opening {
    pg_stream *stream;
    const pg_sampling_setup *setup;
    struct perf_event_attr requests[PG_MAX_SAMPLED_EVENTS];
    size_t buffer_sizes[PG_MAX_SAMPLED_EVENTS];
} opening;

int pg_sampled_process(const pg_sampling_setup *setup) {
    return setup->has_process && setup->process ? setup->process : getpid();
}

/* How much of the stack a sample copies. It gets less as buffers do, because a sample with fewer
 * callers is better than a lost one. Only C code needs the copy in a Go program. */
static unsigned stack_bytes_for(const pg_sampled_event *sampled, size_t buffer_size, bool is_go) {
    enum { LEAST = 256, IN_GO = 4096, MODEST = 8192, MOST = 16384, UNIT = 64 };
    /* A buffer should hold over a tenth of a second of a clock's samples, or a burst of other
     * software events, such as the page faults of a large new array. */
    enum { USUAL_RECORDS = 120, MOST_RECORDS = 4096, CLOCK_NS = 120000000, BURST = 24000 };
    bool is_bursty = !sampled->is_clock && pg_is_software_event(&sampled->request);
    size_t records = (sampled->is_clock ? CLOCK_NS
                      : is_bursty       ? BURST
                                        : 0) /
                     (size_t)sampled->period;
    records = records < USUAL_RECORDS ? USUAL_RECORDS : records;
    size_t each = buffer_size / (records < MOST_RECORDS ? records : MOST_RECORDS);
    size_t modest = MODEST + PG_SAMPLE_BYTES, most = is_go ? IN_GO : MOST;
    if (!is_bursty && each < modest) {
        each = 4 * each < modest ? 4 * each : modest; /* a steady rate can do with less room */
    }
    each = each > PG_SAMPLE_BYTES + LEAST ? each - PG_SAMPLE_BYTES : LEAST;
    return (unsigned)(each < most ? each - each % UNIT : most);
}

/* Python's stack must be read at once, and another process may turn out to be Python. Otherwise the
 * collector wakes when a buffer is half full, which spares each sample an interrupt. */
static void plan(opening *work, bool is_python, size_t largest_buffer) {
    const pg_sampling_setup *setup = work->setup;
    bool is_own = pg_sampled_process(setup) == getpid();
    for (size_t i = 0; i < setup->count; i++) {
        struct perf_event_attr *request = &work->requests[i];
        *request = setup->events[i].request;
        work->buffer_sizes[i] =
            pg_buffer_size(largest_buffer, setup->count * work->stream->source.places);
        work->buffer_sizes[i] =
            work->buffer_sizes[i] < largest_buffer ? work->buffer_sizes[i] : largest_buffer;
        pg_sample_request(request, stack_bytes_for(&setup->events[i], work->buffer_sizes[i],
                                                   is_own && pg_has_code_namer()));
        request->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        request->wakeup_events = is_python || !is_own;
        /* A mapping wakes it too, because only a running JVM tells whose its perf map is. */
        request->watermark = setup->waits_for_exec;
        request->inherit = setup->has_process;
        request->enable_on_exec = setup->waits_for_exec;
        request->disabled = !setup->has_process || setup->waits_for_exec;
        request->mmap = request->mmap2 = i == 0;
        request->task = request->comm = request->comm_exec = i == 0 && setup->has_process;
    }
}

static int open_counter(pg_stream *stream, struct perf_event_attr request, int thread, int cpu) {
    request.read_format |= stream->tells_losses ? FORMAT_LOST : 0;
    int descriptor = pg_open_request(request, thread, cpu, -1);
    if (descriptor < 0 && errno == EINVAL && stream->tells_losses && stream->tap_count == 0) {
        stream->tells_losses = false;
        request.read_format &= ~(uint64_t)FORMAT_LOST;
        descriptor = pg_open_request(request, thread, cpu, -1);
    }
    return descriptor;
}

/* The first counter of an event in a place gets the buffer, and the others write to it. */
static int open_tap(const opening *work, size_t event, struct perf_event_attr request, int thread,
                    int cpu) {
    pg_stream *stream = work->stream;
    pg_tap *grown = pg_grow(stream->taps, stream->tap_count, sizeof *grown);
    if (!grown) {
        return ENOMEM;
    }
    stream->taps = grown;
    int descriptor = open_counter(stream, request, thread, cpu);
    if (descriptor < 0) {
        return errno;
    }
    grown[stream->tap_count++] =
        (pg_tap){descriptor, event,
                 request.type == PERF_TYPE_SOFTWARE && request.type != work->requests[event].type};
    size_t place = cpu == ANY_CPU ? 0 : (size_t)cpu;
    pg_buffer *buffer = &stream->source.buffers[event * stream->source.places + place];
    if (buffer->page) {
        return ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, buffer->descriptor) == 0 ? 0 : errno;
    }
    int problem = pg_buffer_map(buffer, descriptor, work->buffer_sizes[event]);
    if (request.wakeup_events && work->setup->events[event].is_clock) {
        buffer->cadence.period = work->setup->events[event].period;
    }
    return problem ? problem : pg_collector_watch(descriptor);
}

/* On a hybrid CPU a generic event needs a counter for each kind of core. */
static int open_event(const opening *work, size_t event, int thread, int cpu) {
    struct perf_event_attr request = work->requests[event];
    const pg_core_kind *only = pg_only_kind(&request);
    size_t kind_count = 0;
    const pg_core_kind *kinds = pg_core_kinds(&kind_count);
    work->stream->refused = event;
    if (!pg_cpu_is_hybrid() || !pg_is_generic_event(&request) || !pg_can_choose_kind()) {
        /* A stand-in times the other kind of core, and reports the code that is mapped there. */
        if (only && cpu != ANY_CPU && !pg_core_kind_has_cpu(only, cpu)) {
            request.type = PERF_TYPE_SOFTWARE;
            request.config = PERF_COUNT_SW_DUMMY;
            request.config1 = request.config2 = request.precise_ip = 0;
        }
        return open_tap(work, event, request, thread, cpu);
    }
    int problem = 0;
    for (size_t i = 0; i < kind_count && !problem; i++) {
        if (cpu == ANY_CPU || pg_core_kind_has_cpu(&kinds[i], cpu)) {
            request = work->requests[event];
            pg_aim_at_kind(&request, &kinds[i]);
            problem = open_tap(work, event, request, thread, cpu);
        }
    }
    return problem;
}

static bool is_offline(int cpu) {
    char path[64], line[8];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/online", cpu);
    return pg_read_line(AT_FDCWD, path, line, sizeof line) && line[0] == '0';
}

/* The kernel maps a counter that is inherited only if it is for one CPU. */
static int open_thread(void *context, int thread) {
    const opening *work = context;
    size_t places = thread == pg_collector_thread() ? 0 : work->stream->source.places;
    int problem = 0;
    for (size_t i = 0; !problem && i < work->setup->count * places; i++) {
        int cpu = work->setup->has_process ? (int)(i % places) : ANY_CPU;
        problem = open_event(work, i / places, thread, cpu);
        problem = problem && cpu != ANY_CPU && is_offline(cpu) ? 0 : problem;
    }
    return problem;
}

void pg_taps_switch(const pg_stream *stream, unsigned long request) {
    /* A thread that is being created meanwhile can miss the first round. */
    int rounds = stream->source.samples->setup->has_process ? 2 : 1;
    size_t count = stream->tap_count;
    for (size_t i = 0; i < (size_t)rounds * count; i++) {
        ioctl(stream->taps[i % count].descriptor, request, 0);
    }
}

void pg_taps_close(pg_stream *stream, bool is_inherited) {
    /* A child that is between fork and exec would keep them sampling. */
    if (!is_inherited) {
        pg_taps_switch(stream, PERF_EVENT_IOC_DISABLE);
    }
    for (size_t i = 0; i < pg_stream_buffer_count(stream); i++) {
        pg_buffer_unmap(&stream->source.buffers[i], is_inherited);
    }
    while (stream->tap_count > 0) {
        close(stream->taps[--stream->tap_count].descriptor);
    }
    pg_python_signal_free(stream->python_signal, is_inherited);
    stream->python_signal = NULL;
}

static void begin_again(void *context) {
    pg_taps_close(((const opening *)context)->stream, false);
}

static int open_taps(opening *work) {
    if (work->setup->has_process) {
        return pg_cover_process(
            pg_sampled_process(work->setup),
            &(pg_opener){.open = open_thread, .close_all = begin_again, .context = work});
    }
    return open_thread(work, THIS_THREAD);
}

/* The size of the smallest buffer that the kernel made smaller than was planned, or 0. */
static size_t shortfall(const opening *work) {
    const pg_source *source = &work->stream->source;
    size_t smallest = 0;
    for (size_t i = 0; i < pg_stream_buffer_count(work->stream); i++) {
        size_t size = source->buffers[i].size;
        if (size && size < work->buffer_sizes[i / source->places] &&
            (!smallest || size < smallest)) {
            smallest = size;
        }
    }
    return smallest;
}

/* The kernel can signal only the thread that a counter was opened for, and none that inherits it. A
 * sample in the kernel sends no signal either, because that would cut system calls short. */
static void ask_for_signals(pg_stream *stream) {
    pg_samples *samples = stream->source.samples;
    for (size_t i = 0; !samples->setup->has_process && i < stream->tap_count; i++) {
        const pg_tap *tap = &stream->taps[i];
        const pg_sampled_event *sampled = &samples->setup->events[tap->event];
        if (sampled->is_of_time || !sampled->request.exclude_kernel) {
            continue;
        }
        pg_collector_lock();
        pg_space *space = pg_space_of(&samples->spaces, getpid());
        if (space && !stream->python_signal) {
            stream->python_signal = pg_python_listen(&space->python, &samples->profile);
        }
        pg_collector_unlock();
        stream->lacks_signal = !stream->python_signal;
        if (stream->python_signal &&
            pg_python_signal_add(stream->python_signal, tap->descriptor, &sampled->request)) {
            stream->source.buffers[tap->event].python_signal = stream->python_signal;
        }
    }
}

int pg_taps_open(pg_stream *stream, bool is_python) {
    const pg_sampling_setup *setup = stream->source.samples->setup;
    int problem = pg_collector_hold();
    if (problem) {
        return problem;
    }
    stream->source.places = setup->has_process ? (size_t)sysconf(_SC_NPROCESSORS_CONF) : 1;
    stream->source.buffers = calloc(pg_stream_buffer_count(stream), sizeof(pg_buffer));
    if (!stream->source.buffers) {
        pg_collector_release();
        return ENOMEM;
    }
    opening work = {.stream = stream, .setup = setup};
    stream->tells_losses = true;
    memset(stream->earlier, 0, sizeof stream->earlier);
    /* Other processes of this user may have taken the locked memory that the plan counted on. */
    for (size_t size = LARGEST_BUFFER; size;) {
        pg_taps_close(stream, false);
        plan(&work, is_python, size);
        problem = open_taps(&work);
        size = shortfall(&work);
    }
    if (!problem && is_python) {
        ask_for_signals(stream);
    }
    stream->may_be_read_later = stream->tells_losses && !setup->has_process && !is_python;
    return problem;
}

int pg_stream_fail(const pg_stream *stream, int why, const char *call, papigen_error *error) {
    const pg_sampling_setup *setup = stream->source.samples->setup;
    const char *event = setup->events[stream->refused].event->name;
    if (why == EMFILE || why == ENFILE) {
        return pg_fail(error, PAPI_ECOUNT, call, "Raise `ulimit -n`, or sample fewer events.",
                       "there are too few file descriptors: each event needs one for each thread%s",
                       setup->has_process ? " of the process on each CPU" : "");
    }
    int status =
        setup->has_process ? pg_fail_cover(pg_sampled_process(setup), why, call, error) : PAPI_OK;
    if (status != PAPI_OK) {
        return status;
    }
    if (why == ENOBUFS) {
        return pg_fail(error, PAPI_ENOMEM, call,
                       "Sample fewer threads at once, or raise `ulimit -l` or "
                       "kernel.perf_event_mlock_kb.",
                       "this user has no locked memory left for the kernel's buffer of samples");
    }
    if (why == ENOMEM) {
        return pg_fail_memory(error, call);
    }
    if (why == EACCES || why == EPERM) {
        return pg_fail_permission(event, setup->process ? "that process" : "its own threads", 2,
                                  call, error);
    }
    return pg_fail_to_sample(event, why, call, error);
}
