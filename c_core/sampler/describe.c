/* The dump of a profiler's set-up, as PAPI_sprofil is given it. */
#include "sampler/profiler.h"

#include "base/text.h"
#include "libpapi/session.h"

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

static void add_event(pg_text *text, const pg_sampling_setup *setup, size_t event,
                      const pg_histograms *histograms, bool is_in_use) {
    pg_text_add(text, event ? "\nevent  " : "event  ");
    pg_text_printable(text, setup->events[event]->name);
    pg_text_printf(text, "\nperiod %d\nflags  ", setup->periods[event]);
    add_flags(text, setup->flags[event]);
    pg_text_printf(text, "\nscale  %u (%u byte%s of code to a bucket)\n", pg_sampling_scale(setup),
                   setup->bucket_bytes, setup->bucket_bytes > 1 ? "s" : "");
    pg_text_printf(text, "  %-29s  %14s  %10s  module\n", "code", "buffer", "bytes");
    for (size_t i = 0; i < histograms->modules.count; i++) {
        const pg_module *module = &histograms->modules.items[i];
        const pg_sampled_range *region = &pg_histograms_of(histograms, event)[i];
        uint64_t start = module->bias + module->start;
        pg_text_printf(text, "  %#014" PRIx64 "-%#014" PRIx64, start, start + module->size);
        if (is_in_use) {
            pg_text_printf(text, "  %#014" PRIxPTR, (uintptr_t)region->buckets);
        } else {
            pg_text_printf(text, "  %14s", "not allocated");
        }
        pg_text_printf(text, "  %10u  ", region->bytes);
        pg_text_printable(text, module->path);
        pg_text_add(text, "\n");
    }
}

int papigen_profiler_describe(papigen_profiler profiler, char **text, papigen_error *error) {
    const char *call = "profiler_describe";
    if (!text) {
        return pg_fail_null(error, call, "text");
    }
    const pg_sampling_setup *setup = NULL;
    const pg_histograms *in_use = NULL;
    pg_histograms planned = {0};
    pg_text dump = {0};
    pg_lock();
    int status = pg_profiler_setup(profiler, &setup, &in_use, call, error);
    if (status == PAPI_OK && !in_use) {
        status = pg_histograms_create(&planned, setup, call, error);
    }
    for (size_t i = 0; status == PAPI_OK && i < setup->count; i++) {
        add_event(&dump, setup, i, in_use ? in_use : &planned, in_use != NULL);
    }
    pg_leave();
    pg_histograms_free(&planned);
    return status ? status : pg_text_result(&dump, text, call, error);
}
