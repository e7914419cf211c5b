/* The dump of a profiler's set-up. */
#include "sampler/profiler.h"

#include "base/lock.h"
#include "base/text.h"

#include <inttypes.h>

static void add_flags(pg_text *text, int flags) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    const char *separator = "";
    for (const papigen_constant *flag = constants; flag < constants + count; flag++) {
        if (pg_is_profile_flag(flag) && (flags & flag->value) == flag->value) {
            pg_text_printf(text, "%s%s", separator, flag->name);
            separator = " | ";
        }
    }
}

static void add_buffers(pg_text *text, size_t event, const pg_stream *stream) {
    pg_text_add(text, stream ? "" : "buffer not allocated\n");
    for (size_t i = 0; stream && i < stream->source.places; i++) {
        const pg_buffer *buffer = &stream->source.buffers[event * stream->source.places + i];
        if (buffer->page) {
            pg_text_printf(text, "buffer %#014" PRIxPTR " (%zu bytes)\n", (uintptr_t)buffer->page,
                           buffer->size);
        }
    }
}

static void add_event(pg_text *text, const pg_sampling_setup *setup, size_t event) {
    pg_text_add(text, event ? "\nevent  " : "event  ");
    pg_text_printable(text, setup->events[event].event->name);
    unsigned precision = setup->events[event].request.precise_ip;
    pg_text_printf(text, precision ? ", precise at level %u" : "", precision);
    pg_text_printf(text, "\nperiod %d\nflags  ", setup->events[event].period);
    add_flags(text, setup->events[event].flags);
    pg_text_printf(text, "\nscale  %u (%u byte%s of code to a bucket)\n",
                   PG_SCALE_OF_ONE_BYTE / setup->bucket_bytes, setup->bucket_bytes,
                   setup->bucket_bytes > 1 ? "s" : "");
}

static void add_scope(pg_text *text, const pg_sampling_setup *setup) {
    if (setup->process) {
        pg_text_printf(text, "\nscope  process %d\n", setup->process);
        return;
    }
    pg_text_printf(text, "\nscope  %s\n", setup->has_process ? "this process" : "thread");
    pg_text_printf(text, "  %-29s  %10s  module\n", "code", "buckets");
    pg_modules modules;
    text->failed |= !pg_modules_list(&modules);
    for (const pg_loaded *each = modules.items; each < modules.items + modules.count; each++) {
        uint64_t start = each->bias + each->module.start, size = each->module.size;
        pg_text_printf(text, "  %#014" PRIx64 "-%#014" PRIx64 "  %10" PRIu64 "  ", start,
                       start + size, (size + setup->bucket_bytes - 1) / setup->bucket_bytes);
        pg_text_printable(text, each->module.path);
        pg_text_add(text, "\n");
    }
    pg_modules_free(&modules);
}

int papigen_profiler_describe(papigen_profiler profiler, char **text, papigen_error *error) {
    const char *call = "profiler_describe";
    PG_REQUIRE(text);
    const pg_sampling_setup *setup = NULL;
    const pg_stream *stream = NULL;
    pg_text dump = {0};
    pg_lock();
    int status = pg_profiler_setup(profiler, &setup, &stream, call, error);
    status = status ? status : pg_check_reading(call, error);
    for (size_t i = 0; status == PAPI_OK && i < setup->count; i++) {
        add_event(&dump, setup, i);
        add_buffers(&dump, i, stream);
    }
    if (status == PAPI_OK && setup->count > 0) {
        add_scope(&dump, setup);
    }
    pg_leave();
    return status ? status : pg_text_result(&dump, text, call, error);
}
