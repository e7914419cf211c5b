#define _GNU_SOURCE
#include "libpapi/event_table.h"

#include "base/formula.h"
#include "base/infix.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* PAPI's table of all CPUs has 0.2 MB. libpapi would take a longer line for two. */
enum { MOST_BYTES = 4000000, MOST_LINES = 50000, LONGEST_LINE = 2000, LONGEST_NAME = 127 };

static const char *read_text(int file, char **text) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        return "it is not a regular file";
    }
    if (status.st_size > MOST_BYTES) {
        return "it is larger than the limit of 4 MB";
    }
    size_t size = (size_t)status.st_size;
    if (!(*text = calloc(size + 1, 1)) || read(file, *text, size) != (ssize_t)size) {
        return "it could not be read whole";
    }
    return strlen(*text) == size ? NULL : "it holds NUL bytes, so it is not ASCII or UTF-8";
}

static char *trim(char *text, const char *unwanted) {
    text += strspn(text, unwanted);
    for (size_t length = strlen(text); length > 0 && strchr(unwanted, text[length - 1]);) {
        text[--length] = '\0';
    }
    return text;
}

/* Gives the next field that is not empty, or "". A comma within double quotes is text. */
static char *next_field(char **rest) {
    char *field = *rest += strspn(*rest, ", \t");
    const char *closing = *field == '"' ? strchr(field + 1, '"') : NULL;
    size_t quoted = closing ? (size_t)(closing - field) : 0;
    *rest += quoted + strcspn(field + quoted, ",");
    if (**rest) {
        *(*rest)++ = '\0';
    }
    return trim(field, " \t\"'");
}

static const char **remark_named(pg_definition *made, const char *key) {
    return strcasecmp(key, "SDESC") == 0   ? &made->short_description
           : strcasecmp(key, "LDESC") == 0 ? &made->long_description
           : strcasecmp(key, "NOTE") == 0  ? &made->note
                                           : NULL;
}

static const char *read_terms(pg_definition *made, char *rest, size_t least) {
    const char *field = next_field(&rest);
    for (; *field && !remark_named(made, field); field = next_field(&rest)) {
        if (made->term_count == PG_MAX_DEFINED_TERMS) {
            made->has_more_terms = true;
            return "it has more than 12 events";
        }
        made->terms[made->term_count++] = field;
    }
    for (; *field; field = next_field(&rest)) {
        const char **remark = remark_named(made, field);
        if (remark) {
            *remark = next_field(&rest);
        }
    }
    return made->term_count < least ? "it names too few events" : NULL;
}

static const char *read_formula(pg_definition *made, const char *typed, bool is_infix) {
    pg_text postfix = {0};
    if (!is_infix) {
        pg_text_add(&postfix, typed);
    }
    bool is_read = !is_infix || pg_infix_to_postfix(typed, &postfix);
    made->postfix = postfix.bytes;
    pg_formula *formula =
        is_read ? pg_formula_from_postfix(pg_text_string(&postfix), made->term_count, 1) : NULL;
    is_read = formula != NULL;
    free(formula);
    return is_read ? NULL
                   : "its formula must join N0, N1 and so on for its events, and whole numbers, "
                     "by + - * / in at most 128 steps";
}

static const char *read_definition(pg_definition *made, char *rest) {
    static const struct {
        const char *name;
        size_t least_terms;
    } ways[] = {{"NOT_DERIVED", 1},     {"DERIVED_ADD", 1},    {"DERIVED_SUB", 1},
                {"DERIVED_PS", 2},      {"DERIVED_ADD_PS", 3}, {"DERIVED_CMPD", 1},
                {"DERIVED_POSTFIX", 1}, {"DERIVED_INFIX", 1}};
    enum { POSTFIX = 6, INFIX = 7, WAYS };
    made->name = next_field(&rest);
    if (!made->name[0] || strlen(made->name) > LONGEST_NAME) {
        return "its name must have 1 to 127 bytes";
    }
    const char *how = next_field(&rest);
    size_t way = 0;
    while (way < WAYS && strcasecmp(how, ways[way].name) != 0) {
        way++;
    }
    if (way == WAYS) {
        return "NOT_DERIVED, DERIVED_ADD, DERIVED_SUB, DERIVED_INFIX or DERIVED_POSTFIX must "
               "follow its name";
    }
    made->how = ways[way == INFIX ? POSTFIX : way].name;
    const char *formula = way >= POSTFIX ? next_field(&rest) : NULL;
    const char *defect = read_terms(made, rest, ways[way].least_terms);
    return defect || !formula ? defect : read_formula(made, formula, way == INFIX);
}

/* `next` holds the line's number, and the CPUs that the lines above have named. */
static void read_line(pg_event_table *table, char *line, pg_definition *next) {
    bool is_too_long = strlen(line) > LONGEST_LINE;
    const char *keyword = next_field(&line);
    if (!is_too_long && (!keyword[0] || keyword[0] == '#')) {
        return;
    }
    if (!is_too_long && strcasecmp(keyword, "CPU") == 0) {
        const pg_definition *last = table->count ? &table->definitions[table->count - 1] : NULL;
        if (last && last->first_cpu == next->first_cpu && last->cpu_count == next->cpu_count) {
            next->first_cpu = table->cpu_count;
            next->cpu_count = 0;
        }
        table->cpus[table->cpu_count++] = next_field(&line);
        next->cpu_count++;
        return;
    }
    pg_definition *made = &table->definitions[table->count++];
    *made = *next;
    bool is_event = strcasecmp(keyword, "EVENT") == 0 || strcasecmp(keyword, "PRESET") == 0;
    made->defect = is_event ? read_definition(made, line)
                            : "it must start with CPU, EVENT or PRESET and a comma, or with #";
    made->defect = is_too_long ? "it is longer than the limit of 2,000 bytes" : made->defect;
}

static const char *read_lines(pg_event_table *table) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *rest = table->text + (strncmp(table->text, byte_order_mark, 3) == 0 ? 3 : 0);
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    size_t lines = 1;
    for (const char *end = strchr(rest, *line_end); end; end = strchr(end + 1, *line_end)) {
        lines++;
    }
    if (lines > MOST_LINES) {
        return "it has more than the limit of 50,000 lines";
    }
    table->definitions = calloc(lines, sizeof *table->definitions);
    table->cpus = (const char **)calloc(lines, sizeof *table->cpus);
    if (!table->definitions || !table->cpus) {
        return "there is no memory for it";
    }
    pg_definition next = {.name = "", .short_description = "", .long_description = "", .note = ""};
    while (rest) {
        next.line++;
        read_line(table, trim(strsep(&rest, line_end), "\r"), &next);
    }
    return NULL;
}

void pg_event_table_read(const char *path, pg_event_table *table) {
    *table = (pg_event_table){0};
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        table->defect = errno == ENOENT   ? "there is no such file"
                        : errno == EACCES ? "this user may not read it"
                                          : "it cannot be opened";
        return;
    }
    table->defect = read_text(file, &table->text);
    close(file);
    table->defect = table->defect ? table->defect : read_lines(table);
}

void pg_event_table_free(pg_event_table *table) {
    for (size_t i = 0; i < table->count; i++) {
        free(table->definitions[i].postfix);
    }
    free(table->definitions);
    free((void *)table->cpus);
    free(table->text);
    *table = (pg_event_table){0};
}
