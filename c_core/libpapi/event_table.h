/* PAPI's text format for defining events in terms of others. */
#ifndef PG_LIBPAPI_EVENT_TABLE_H
#define PG_LIBPAPI_EVENT_TABLE_H

#include <stdbool.h>
#include <stddef.h>

enum { PG_MAX_DEFINED_TERMS = 12 };

/* One line of a table. A text that the line does not give is "". */
typedef struct pg_definition {
    size_t line;
    size_t first_cpu, cpu_count; /* among the table's. With none, it holds for any CPU. */
    const char *name;
    const char *how; /* such as DERIVED_ADD. An infix formula has become DERIVED_POSTFIX. */
    char *postfix;   /* or NULL */
    const char *terms[PG_MAX_DEFINED_TERMS];
    size_t term_count;
    bool has_more_terms; /* which is a defect */
    const char *short_description, *long_description, *note;
    const char *defect; /* why the line is of no use, or NULL */
} pg_definition;

typedef struct pg_event_table {
    const char *defect; /* why the whole file is of no use, or NULL */
    pg_definition *definitions;
    size_t count;
    const char **cpus;
    size_t cpu_count;
    char *text;
} pg_event_table;

void pg_event_table_read(const char *path, pg_event_table *table);
void pg_event_table_free(pg_event_table *table);

#endif
