/* Collapsed stacks: on each line the callers and their callee, then a space and the samples. */
#include "profile/entries.h"
#include "profile/formats.h"

#include <inttypes.h>
#include <string.h>

/* Spells out the separator as any other character that would be obeyed. */
static void add_name(pg_text *output, const char *name) {
    pg_text printable = {0};
    pg_text_printable(&printable, name);
    for (const char *rest = pg_text_string(&printable); *rest;) {
        size_t length = strcspn(rest, ";");
        pg_text_bytes(output, rest, length);
        pg_text_add(output, rest[length] ? "\\x3b" : "");
        rest += length + (rest[length] != '\0');
    }
    output->failed |= printable.failed;
    pg_text_free(&printable);
}

static void add_line(pg_text *output, const pg_profile *summary, const pg_call *call) {
    if (summary->series_count > 1) {
        add_name(output, summary->series[call->series].event);
        pg_text_add(output, ";");
    }
    pg_stack stack;
    pg_stack_of(&stack, summary, call);
    for (size_t i = stack.depth; i > 0; i--) {
        pg_text name = {0};
        pg_add_frame_name(&name, summary, &summary->frames[stack.frames[i - 1]]);
        add_name(output, pg_text_string(&name));
        pg_text_add(output, i > 1 ? ";" : "");
        output->failed |= name.failed;
        pg_text_free(&name);
    }
    pg_text_printf(output, " %" PRId64 "\n", call->samples);
}

void pg_profile_to_collapsed(const pg_profile *profile, pg_text *output) {
    pg_profile summary;
    output->failed |= !pg_profile_summarise(&summary, profile, PG_BY_FUNCTION);
    for (size_t i = 0; !output->failed && i < summary.call_count; i++) {
        if (summary.calls[i].samples > 0) {
            add_line(output, &summary, &summary.calls[i]);
        }
    }
    pg_profile_free(&summary);
}
