#define _GNU_SOURCE
#include "events/qualified_presets.h"

#include "base/text.h"
#include "events/composite.h"
#include "events/terms.h"
#include "libpapi/catalogue.h"

#include <stdlib.h>

/* The qualifier in a list such as ":device=0:stat=sum" that has the same key as `wanted`. */
static const char *find_qualifier(const char *list, const char *wanted) {
    size_t length = strcspn(wanted + 1, ":=") + 1;
    for (list = strchr(list, ':'); list; list = strchr(list + 1, ':')) {
        if (strcspn(list + 1, ":=") + 1 == length && strncasecmp(list, wanted, length) == 0) {
            return list;
        }
    }
    return NULL;
}

/* The native event with these qualifiers in place of its own of the same keys. */
static const pg_event *qualify_term(const char *native, const char *qualifiers) {
    const char *own = strchrnul(pg_without_prefix(native), ':');
    pg_text name = {0};
    pg_text_bytes(&name, native, (size_t)(own - native));
    for (const char *end = NULL; *own; own = end) {
        end = strchrnul(own + 1, ':');
        if (!find_qualifier(qualifiers, own)) {
            pg_text_bytes(&name, own, (size_t)(end - own));
        }
    }
    pg_text_add(&name, qualifiers);
    const pg_event *term = name.failed ? NULL : pg_event_named(name.bytes);
    pg_text_free(&name);
    return term;
}

static bool compose(pg_event *event, const papigen_event_info *info) {
    const pg_event *parts[PG_MAX_TERMS];
    bool is_whole = info->name_count > 0 && info->name_count <= PG_MAX_TERMS;
    for (size_t i = 0; is_whole && i < info->name_count; i++) {
        parts[i] = qualify_term(info->name[i], strchr(event->name, ':'));
        is_whole = parts[i] && parts[i]->component == event->component && !parts[i]->is_float;
    }
    pg_formula *formula =
        is_whole ? pg_formula_of(info->derived, info->postfix, info->name_count) : NULL;
    is_whole = formula && pg_compose(event, parts, formula);
    free(formula);
    return is_whole;
}

const pg_event *pg_qualify_preset(const pg_event *preset, const char *name) {
    static int made;
    papigen_event_info *info = pg_catalogue_describe(preset->code);
    pg_event event = {.name = name, .component = preset->component};
    if (!info || !compose(&event, info)) {
        papigen_free(info);
        return NULL;
    }
    event.code = pg_catalogue_own_preset_code(preset->component, made++);
    /* The record stays, because the event lasts for ever. */
    event.kept_info = info;
    event.short_description = info->short_descr;
    event.long_description = info->long_descr;
    event.note = info->note;
    return pg_event_keep(&event, true);
}
