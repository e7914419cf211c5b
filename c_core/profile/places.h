/* The addresses that are being named, and the sources of their names. */
#ifndef PG_PROFILE_PLACES_H
#define PG_PROFILE_PLACES_H

#include "profile/elf_file.h"

#include <stdio.h>

typedef struct pg_source_line {
    char *function, *file;
    int line, first_line;
} pg_source_line;

/* What has been found out about one address. */
typedef struct pg_place {
    uint64_t address;
    pg_source_line *lines; /* the innermost first */
    size_t line_count;
    char *symbol; /* as a table of symbols has it */
    uint64_t symbol_start;
    bool is_innermost; /* in some sample */
    bool is_out_of_memory;
} pg_place;

/* Places of one module, by address. */
typedef struct pg_places {
    pg_place **items;
    size_t count;
} pg_places;

/* Those from `start` up to `end`. */
pg_places pg_places_within(pg_places places, uint64_t start, uint64_t end);
/* It copies the names, which may be NULL. */
void pg_place_add(pg_place *place, const char *function, const char *file, int line,
                  int first_line);
void pg_place_clear_lines(pg_place *place);

/* These give the places their symbols. A file needs pg_elf_load_names first. */
void pg_symbols_from_elf(pg_places places, pg_elf *elf);
void pg_symbols_from_perf_map(pg_places places, FILE *map);
void pg_symbols_as_java_methods(pg_places places);
void pg_symbols_from_kernel(pg_places places);

/* Afterwards, this gives them the functions and lines that the debug information has. */
void pg_lines_from_dwarf(pg_places places, pg_elf *elf);

#endif
