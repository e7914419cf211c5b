/* Functions, inlining and lines from DWARF. Each unit that has samples is walked once. */
#define _GNU_SOURCE
#include "profile/places.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The numbers of the DWARF standard. */
enum { TAG_INLINED = 0x1d, TAG_FUNCTION = 0x2e };
enum {
    AT_NAME = 0x03,
    AT_FOLDER = 0x1b,
    AT_FIRST_LINE = 0x3b,
    AT_CALL_FILE = 0x58,
    AT_CALL_LINE = 0x59,
    AT_LINKAGE_NAME = 0x6e
};
enum { DEEPEST_NESTING = 256 };

typedef struct unit {
    pg_die *die;
    pg_places places;
    uint64_t bias;
} unit;

static const char *text_of(pg_die *die, unsigned attribute) {
    return pg_dw.dwarf_formstring(pg_dw.dwarf_attr_integrate(die, attribute, &(pg_attribute){0}));
}

static int number_of(pg_die *die, unsigned attribute) {
    uint64_t number = 0;
    pg_dw.dwarf_formudata(pg_dw.dwarf_attr_integrate(die, attribute, &(pg_attribute){0}), &number);
    return number <= INT_MAX ? (int)number : 0;
}

static bool is_mangled(const char *name) {
    return name && strncmp(name, "_Z", 2) == 0;
}

/* Calls `visit` for each place in the entry's code, if it is not NULL. Gives whether there is any.
 */
static bool visit_places(const unit *in, pg_die *die,
                         void (*visit)(const unit *, pg_die *, pg_place *)) {
    uint64_t base = 0, start = 0, end = 0;
    bool has_any = false;
    for (ptrdiff_t next = 0; (next = pg_dw.dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* Code that the linker dropped starts at 0. */
        pg_places within =
            pg_places_within(in->places, start + in->bias, start ? end + in->bias : 0);
        has_any |= within.count > 0;
        for (size_t i = 0; visit && i < within.count; i++) {
            visit(in, die, within.items[i]);
        }
    }
    return has_any;
}

/* Until its unit is done, a place has its innermost function last. */
static void set_line(const unit *in, pg_place *place, const char *file, int line) {
    if (place->line_count == 0 || !file || line <= 0) {
        return;
    }
    pg_source_line *last = &place->lines[place->line_count - 1];
    const char *folder = pg_or_empty(text_of(in->die, AT_FOLDER));
    bool is_joined = file[0] != '/' && folder[0] == '/';
    free(last->file);
    if (asprintf(&last->file, "%s%s%s", is_joined ? folder : "", is_joined ? "/" : "", file) < 0) {
        last->file = NULL;
    }
    last->line = line;
}

/* Only a mangled name has the class and the parameters. */
static void enter_function(const unit *in, pg_die *die, pg_place *place) {
    const char *name = text_of(die, AT_LINKAGE_NAME);
    void *files = NULL;
    if (pg_dw.dwarf_tag(die) == TAG_FUNCTION) {
        pg_place_clear_lines(place);
        name = is_mangled(name) ? name : place->symbol;
    } else if (pg_dw.dwarf_getsrcfiles(in->die, &files, NULL) == 0) {
        set_line(in, place,
                 pg_dw.dwarf_filesrc(files, (size_t)number_of(die, AT_CALL_FILE), NULL, NULL),
                 number_of(die, AT_CALL_LINE));
    }
    const char *plain = is_mangled(name) ? NULL : text_of(die, AT_NAME);
    /* As among symbols, the shortest alias is used: malloc, and not __GI___libc_malloc. */
    if (plain && name && name == place->symbol && strlen(name) < strlen(plain)) {
        plain = name;
    }
    pg_place_add(place, plain ? plain : name, NULL, 0, number_of(die, AT_FIRST_LINE));
}

/* A function may be declared within any other entry, as a lambda is. */
static void walk(const unit *in, pg_die *parent, int depth) {
    pg_die die;
    for (int end = pg_dw.dwarf_child(parent, &die); !end; end = pg_dw.dwarf_siblingof(&die, &die)) {
        int tag = pg_dw.dwarf_tag(&die);
        bool has_places =
            (tag == TAG_FUNCTION || tag == TAG_INLINED) && visit_places(in, &die, enter_function);
        if ((has_places || tag != TAG_INLINED) && depth < DEEPEST_NESTING) {
            walk(in, &die, depth + 1);
        }
    }
}

static void finish(const unit *in, pg_die *die, pg_place *place) {
    if (place->line_count == 0) {
        pg_place_add(place, place->symbol, NULL, 0, 0);
    }
    void *row = pg_dw.dwarf_getsrc_die(die, place->address - in->bias);
    int line = 0;
    if (row && pg_dw.dwarf_lineno(row, &line) == 0) {
        set_line(in, place, pg_dw.dwarf_linesrc(row, NULL, NULL), line);
    }
    for (size_t i = 0; i < place->line_count / 2; i++) {
        pg_source_line outer = place->lines[i];
        place->lines[i] = place->lines[place->line_count - 1 - i];
        place->lines[place->line_count - 1 - i] = outer;
    }
}

/* libdw's own look-up by address needs .debug_aranges, which Clang and Go do not write. */
void pg_lines_from_dwarf(pg_places places, pg_elf *elf) {
    unit in = {.places = places};
    void *module = elf->debug ? elf->debug->module : elf->module;
    while ((in.die = pg_dw.dwfl_module_nextcu(module, in.die, &in.bias))) {
        if (visit_places(&in, in.die, NULL)) {
            walk(&in, in.die, 0);
            visit_places(&in, in.die, finish);
        }
    }
}
