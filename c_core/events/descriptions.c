/* What get_event_info tells of an event: libpapi's record, changed to what is really counted. */
#include "events/events.h"

#include "base/result.h"
#include "events/composite.h"
#include "events/generic.h"
#include "libpapi/catalogue.h"

#include <stdio.h>
#include <string.h>

static papigen_event_info *describe_ours(const pg_event *event) {
    papigen_event_info *info = pg_result_new(1, sizeof *info);
    if (info) {
        info->short_descr = info->units = info->derived = info->postfix = info->note = "";
        info->long_descr = event->simulated        ? "One of perf's generic events"
                           : event->is_kernel_only ? "tracepoint"
                           : event->boxes ? "an event of the whole machine, added over all sockets"
                                          : "an event of a PMU in sysfs";
        info->units = event->boxes ? event->boxes->unit : "";
    }
    return info;
}

static void note_only_kind(papigen_event_info *info, const pg_event *event) {
    const pg_core_kind *kind = event->only_kind;
    if (kind) {
        char note[PAPI_HUGE_STR_LEN];
        snprintf(note, sizeof note, "It counts only on the %s cores (CPUs %s). %s", kind->name,
                 kind->cpus, info->note);
        info->note = pg_result_text(info, note, strlen(note) - !info->note[0]);
    }
}

static void describe_stand_in(papigen_event_info *info, const pg_event *generic) {
    pg_text text = {0};
    if (pg_describe_generic(generic, &text)) {
        pg_text_printf(&text, " (here it is %s)", generic->name);
        info->long_descr = pg_result_text(info, pg_text_string(&text), SIZE_MAX);
    }
    pg_text_free(&text);
}

static void give_one_term(papigen_event_info *info, const pg_event *term) {
    info->code = (const unsigned *)&term->code;
    info->name = &term->name;
    info->derived = "NOT_DERIVED";
    info->postfix = "";
    info->code_count = info->name_count = info->count = 1;
}

/* It is its own only term, whatever the real CPU's table says. */
static void note_simulated(papigen_event_info *info, const pg_event *event) {
    pg_text note = {0};
    pg_describe_simulated(event->simulated, &note);
    info->note = pg_result_text(info, pg_text_string(&note), SIZE_MAX);
    pg_text_free(&note);
    if (IS_PRESET(event->code)) {
        give_one_term(info, event);
    }
}

static papigen_event_info *describe(const pg_event *event) {
    if (!event->is_composite) {
        return event->is_ours ? describe_ours(event)
                              : pg_catalogue_describe(pg_event_current_code(event));
    }
    return IS_USER_DEFINED(event->counted_code) ? pg_catalogue_describe(event->counted_code)
                                                : pg_describe_composite(event);
}

papigen_event_info *pg_event_info(const pg_event *event) {
    papigen_event_info *info = describe(event);
    if (!info) {
        return NULL;
    }
    info->event_code = event->code;
    info->symbol = event->name;
    note_only_kind(info, event);
    if (event->simulated) {
        note_simulated(info, event);
    }
    if (event->is_float) {
        info->data_type = PAPI_DATATYPE_FP64;
    }
    if (IS_PRESET(event->code) && IS_NATIVE(event->counted_code)) {
        give_one_term(info, event->terms[0]);
        describe_stand_in(info, event->terms[0]);
    }
    return pg_result_check(info, "", NULL) == PAPI_OK ? info : NULL;
}
