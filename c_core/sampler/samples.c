#include "sampler/samples.h"

#include "base/family.h"
#include "profile/names.h"
#include "sampler/stacks.h"

#include <stdio.h>
#include <unistd.h>

enum { MOST_CALLS = 1 << 20, MOST_FRAMES = 1 << 18 };

/* The records besides samples, as far as they are read. */
typedef union record {
    uint64_t words[PG_LONGEST_RECORD_WORDS];
    struct perf_event_header header;
    struct {
        struct perf_event_header header;
        uint32_t process, thread;
        uint64_t start, size, file_offset, device, inode, generation, access;
        char path[8];
    } map;
    struct {
        struct perf_event_header header;
        uint32_t process, parent, thread;
    } task;
    struct {
        struct perf_event_header header;
        uint32_t process, thread;
        char name[16];
    } comm;
    struct {
        struct perf_event_header header;
        uint64_t id, count;
    } lost;
} record;

static void add_sample(pg_samples *samples, pg_id event, record *taken, pg_buffer *buffer) {
    pg_profile *profile = &samples->profile;
    pg_sample sample;
    pg_space *space = pg_sample_parse(&sample, taken->header, taken->words)
                          ? pg_space_of(&samples->spaces, sample.process)
                          : NULL;
    if (!space) {
        return;
    }
    sample.is_of_time = samples->setup->events[event].is_of_time;
    sample.python_signal = buffer->python_signal;
    pg_cadence_note(&buffer->cadence, sample.time, sample.cpu);
    pg_stack stack;
    stack.profile = profile;
    profile->has_failed = false;
    sample.inner_thread = space->python.runtime ? pg_space_inner_thread(space, sample.thread) : 0;
    pg_stack_from_sample(&stack, &sample, &samples->spaces, space, samples->setup->bucket_bytes);
    pg_profile_add(&stack, event, 1);
    samples->tallies[event].read++;
    samples->tallies[event].unkept += profile->has_failed;
    profile->is_full = profile->call_count + PG_DEEPEST > MOST_CALLS ||
                       profile->frame_count + PG_DEEPEST > MOST_FRAMES;
}

static void follow_processes(pg_spaces *spaces, const record *taken) {
    int process = (int)taken->task.process;
    if (taken->header.type == PERF_RECORD_FORK && process != (int)taken->task.parent) {
        pg_spaces_fork(spaces, (int)taken->task.parent, process);
    } else if (taken->header.type == PERF_RECORD_EXIT && process == (int)taken->task.thread) {
        /* Its other threads may outlive the first, and /proc then shows no mappings. */
        if (pg_count_threads(process) <= 1) {
            pg_spaces_exit(spaces, process);
        }
    } else if (taken->header.type == PERF_RECORD_COMM &&
               (taken->header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
        pg_space_new(spaces, process);
    } else if (taken->header.type == PERF_RECORD_COMM) {
        pg_spaces_name_thread(spaces, process, taken->comm.name);
    }
}

static void read_record(pg_samples *samples, pg_buffer *buffer, pg_id event) {
    static record taken;
    pg_buffer_take(buffer, taken.words);
    switch (taken.header.type) {
    case PERF_RECORD_SAMPLE:
        add_sample(samples, event, &taken, buffer);
        break;
    case PERF_RECORD_MMAP2:
        pg_spaces_map(&samples->spaces, (int)taken.map.process,
                      &(pg_mapped){taken.map.start, taken.map.size, taken.map.file_offset,
                                   taken.map.inode, (char *)&taken + offsetof(record, map.path)});
        break;
    case PERF_RECORD_LOST:
        buffer->lost += taken.lost.count;
        pg_spaces_look_again(&samples->spaces);
        break;
    case PERF_RECORD_THROTTLE:
        pg_profile_warn(&samples->profile,
                        "Samples of %s are missing, because the kernel found their rate too high. "
                        "Choose a longer period.",
                        samples->setup->events[event].event->name);
        break;
    default:
        if (samples->setup->has_process) {
            samples->new_threads += taken.header.type == PERF_RECORD_FORK;
            follow_processes(&samples->spaces, &taken);
        }
    }
}

static uint64_t time_of_next(const pg_buffer *buffer) {
    struct perf_event_header header = pg_buffer_header(buffer);
    size_t before_cpu = header.size / sizeof(uint64_t) - 2;
    return pg_buffer_word(buffer,
                          header.type == PERF_RECORD_SAMPLE ? PG_SAMPLE_TIME_WORD : before_cpu);
}

/* The newest sample is left for the next round while its thread has yet to note its frames. */
static bool has_next(const pg_buffer *buffer) {
    if (buffer->tail == buffer->head || !buffer->python_signal) {
        return buffer->tail != buffer->head;
    }
    struct perf_event_header header = pg_buffer_header(buffer);
    return header.type != PERF_RECORD_SAMPLE || buffer->tail + header.size != buffer->head ||
           !pg_python_signal_is_due(buffer->python_signal, time_of_next(buffer));
}

/* A library may be loaded on one CPU and run on another, so the order matters. */
void pg_samples_read(pg_samples *samples, pg_buffer *buffers, size_t places) {
    for (size_t count = samples->setup->count * places;;) {
        size_t oldest = count;
        uint64_t oldest_time = 0;
        for (size_t i = 0; i < count; i++) {
            if (!has_next(&buffers[i])) {
                continue;
            }
            uint64_t time = time_of_next(&buffers[i]);
            if (oldest == count || time < oldest_time) {
                oldest = i;
                oldest_time = time;
            }
        }
        if (oldest == count) {
            return;
        }
        read_record(samples, &buffers[oldest], (pg_id)(oldest / places));
    }
}

/* A clock counts all of a thread's time, whichever part of it is sampled. */
static void note_missing_time(pg_profile *profile, const pg_samples *samples, pg_id event,
                              uint64_t missing, uint64_t due) {
    enum { REMAINDERS = 2 };
    const pg_sampled_event *clock = &samples->setup->events[event];
    const struct perf_event_attr *request = &clock->request;
    if (missing <= REMAINDERS || missing <= due / (request->exclude_kernel ? 100 : 20)) {
        return;
    }
    const char *left_out =
        clock->is_kernel_refused
            ? "this user may not sample the kernel (set kernel.perf_event_paranoid "
              "to 1, or run with CAP_PERFMON)"
        : request->exclude_kernel ? "its qualifiers leave the kernel out"
        : request->exclude_user   ? "its qualifiers leave the program's own code out"
                                  : NULL;
    /* A remainder is half a period on average, and never a whole one. A new thread leaves one on
     * each CPU that it ran on, and a counter there has then counted. */
    uint64_t counters = samples->tallies[event].counters;
    uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
    uint64_t remainders = counters + samples->new_threads * (counters < cpus ? counters : cpus);
    const char *causes[] = {
        left_out, 2 * remainders >= missing ? "threads ended or changed CPU within a period" : NULL,
        !left_out && remainders < missing ? "a hypervisor or the kernel held back its interrupts"
                                          : NULL};
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
        pg_profile_add_gap(profile, (pg_gap){.series = event, .cause = causes[i]});
    }
}

static void explain_losses(pg_profile *profile, const pg_origins *origins, const char *event) {
    pg_profile_warn(profile,
                    "Some samples of %s are [lost], because they came faster than they could "
                    "be read. Choose a longer period.",
                    event);
    for (size_t i = 0; i < origins->count; i++) {
        const pg_elf *file = origins->items[i].file;
        if (file && file->has_kept_samples_waiting) {
            pg_profile_warn(profile,
                            "Samples may be [lost] at any period while the debug information of %s "
                            "is read to find callers. If it is large, move it to a file of its "
                            "own, and build with -fasynchronous-unwind-tables.",
                            file->copy.path);
        }
    }
}

/* The event's count tells how many samples there should be, over all runs and threads. */
static void add_missing(pg_profile *profile, const pg_samples *samples, pg_id event) {
    const pg_tally *tally = &samples->tallies[event];
    const pg_series *series = &profile->series[event];
    uint64_t due = tally->count / (uint64_t)series->period;
    uint64_t missing = due > tally->read ? due - tally->read : 0;
    uint64_t lost = tally->lost < missing ? tally->lost : missing; /* not all records are samples */
    pg_profile_add_label(profile, event, NULL, (int64_t)(missing - lost));
    pg_profile_add_label(profile, event, "[lost]", (int64_t)lost);
    pg_profile_add_label(profile, event, "[over the limit]", (int64_t)tally->unkept);
    if (samples->setup->events[event].is_clock) {
        note_missing_time(profile, samples, event, missing - lost, due);
    } else if (samples->setup->events[event].is_kernel_refused) {
        pg_profile_warn(profile,
                        "%s leaves out the kernel's share, which this user may neither sample nor "
                        "count. A profile by the task clock tells how large that share is.",
                        series->event);
    }
    if (lost > 0) {
        explain_losses(profile, &samples->spaces.origins, series->event);
    }
    if (tally->unkept > 0) {
        pg_profile_warn(profile,
                        "Some samples are [over the limit], because the profiler had no "
                        "room for more stacks. Use a new profiler for each part of a run.");
    }
}

/* Time on other cores cannot be given as samples, because the event was not counted there. */
static void note_other_cores(pg_profile *profile, const pg_samples *samples, pg_id event) {
    const pg_sampled_event *sampled = &samples->setup->events[event];
    const pg_core_kind *kind = sampled->event->terms[0]->only_kind;
    const pg_tally *tally = &samples->tallies[event];
    uint64_t all = tally->sampled_ns + tally->elsewhere_ns;
    if (kind) {
        char cause[1024];
        snprintf(cause, sizeof cause,
                 "that was spent on another kind of core than %s%s (keep the program on CPUs %s, "
                 "or sample a generic event such as cycles)",
                 kind->name, samples->setup->has_process ? "" : ", or with no free counter",
                 kind->cpus);
        pg_profile_add_gap(profile, (pg_gap){event, tally->elsewhere_ns > all / 100 ? cause : NULL,
                                             (int64_t)tally->elsewhere_ns, (int64_t)all});
    }
}

int pg_samples_name(pg_samples *samples, pg_profile *copy, const char *call, papigen_error *error) {
    int status = pg_profile_name(copy, &samples->profile, &samples->spaces.origins, call, error);
    for (pg_id event = 0; status == PAPI_OK && event < samples->setup->count; event++) {
        add_missing(copy, samples, event);
        note_other_cores(copy, samples, event);
    }
    return status ? status : pg_profile_check(copy, call, error);
}

void pg_samples_free(pg_samples *samples) {
    pg_spaces_forget(&samples->spaces);
    if (samples->setup->waits_for_exec) {
        pg_origins_remove_our_maps(&samples->spaces.origins);
    }
    pg_origins_free(&samples->spaces.origins);
    pg_profile_free(&samples->profile);
}
