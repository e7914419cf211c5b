/* Tables of symbols are long and the places few, so each table is read once and not kept. */
#define _GNU_SOURCE
#include "profile/places.h"

#include <stdlib.h>
#include <string.h>

static size_t first_from(pg_places places, uint64_t address) {
    size_t low = 0, high = places.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (places.items[middle]->address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

pg_places pg_places_within(pg_places places, uint64_t start, uint64_t end) {
    size_t first = first_from(places, start);
    return (pg_places){places.items + first, end > start ? first_from(places, end) - first : 0};
}

void pg_place_add(pg_place *place, const char *function, const char *file, int line,
                  int first_line) {
    pg_source_line *grown = realloc(place->lines, (place->line_count + 1) * sizeof *grown);
    place->is_out_of_memory |= !grown;
    if (grown) {
        place->lines = grown;
        grown[place->line_count++] =
            (pg_source_line){pg_demangle(function), file ? strdup(file) : NULL, line, first_line};
    }
}

void pg_place_clear_lines(pg_place *place) {
    for (; place->line_count > 0; place->line_count--) {
        free(place->lines[place->line_count - 1].function);
        free(place->lines[place->line_count - 1].file);
    }
}

static void set_symbol(pg_place *place, uint64_t start, const char *name, size_t length) {
    free(place->symbol);
    place->symbol = strndup(name, length);
    place->symbol_start = start;
    place->is_out_of_memory |= !place->symbol;
}

/* Among aliases the shortest is used, so that malloc wins over __libc_malloc. */
static void read_symbol_table(pg_places places, void *module) {
    for (int i = pg_dw.dwfl_module_getsymtab(module) - 1; i > 0; i--) {
        Elf64_Sym symbol;
        uint64_t start = 0;
        const char *name =
            pg_dw.dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        int type =
            name && symbol.st_shndx != SHN_UNDEF ? ELF64_ST_TYPE(symbol.st_info) : STT_NOTYPE;
        if (type != STT_FUNC && type != STT_GNU_IFUNC) {
            continue;
        }
        pg_places within = pg_places_within(places, start, start + symbol.st_size);
        for (size_t at = 0; at < within.count; at++) {
            pg_place *place = within.items[at];
            size_t length = strcspn(name, "@"); /* its version follows */
            if (!place->symbol || start > place->symbol_start ||
                (start == place->symbol_start && length < strlen(place->symbol))) {
                set_symbol(place, start, name, length);
            }
        }
    }
}

static void read_symbol_tables(pg_places places, const pg_elf *elf) {
    if (elf->debug) {
        read_symbol_table(places, elf->debug->module);
    }
    read_symbol_table(places, elf->module);
}

void pg_symbols_from_elf(pg_places places, pg_elf *elf) {
    read_symbol_tables(places, elf);
    for (size_t i = 0; i < places.count; i++) {
        pg_elf_function target;
        if (places.items[i]->symbol || !pg_elf_stub(elf, places.items[i]->address, &target)) {
            continue;
        }
        pg_place chooser = {.address = target.start}, *only = &chooser;
        if (!target.name && target.start) {
            read_symbol_tables((pg_places){&only, 1}, elf);
        }
        char *name = pg_demangle(target.name ? target.name : chooser.symbol);
        if (name && asprintf(&places.items[i]->symbol, "%s@plt", name) < 0) {
            places.items[i]->symbol = NULL;
        }
        free(name);
        free(chooser.symbol);
    }
}

/* A line is START SIZE NAME. Code that took the place of other code comes later. */
void pg_symbols_from_perf_map(pg_places places, FILE *map) {
    char *line = NULL, *name = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, map) > 0;) {
        uint64_t start = strtoull(line, &name, 16), size = strtoull(name, &name, 16);
        pg_places within = pg_places_within(places, start, start + size);
        name = pg_trim(name);
        for (size_t i = 0; name[0] && i < within.count; i++) {
            set_symbol(within.items[i], start, name, strlen(name));
        }
    }
    free(line);
}

/* "long a.B.f(int)" becomes "a.B.f", as JVMTI's names are. A hidden class, such as a lambda's, ends
 * with an address that differs in each run. */
void pg_symbols_as_java_methods(pg_places places) {
    for (size_t i = 0; i < places.count; i++) {
        char *symbol = places.items[i]->symbol;
        char *name = symbol ? strchr(symbol, ' ') : NULL;
        size_t length = name ? strcspn(++name, " (") : 0;
        char *method = name && name[length] == '(' ? memrchr(name, '.', length) : NULL;
        if (method) {
            name[length] = '\0';
            char *address = strstr(name, "/0x");
            if (address && address < method) {
                memmove(address, method, strlen(method) + 1);
            }
            memmove(symbol, name, strlen(name) + 1);
        }
    }
}

/* A line is START TYPE NAME, and a function lasts until the next. */
void pg_symbols_from_kernel(pg_places places) {
    FILE *file = fopen("/proc/kallsyms", "re");
    char *line = NULL, *rest = NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        uint64_t start = strtoull(line, &rest, 16);
        size_t next = first_from(places, start);
        if (next < places.count && start > places.items[next]->symbol_start &&
            strlen(rest) > strlen(" t ") && strchr("tTwW", rest[1])) {
            set_symbol(places.items[next], start, rest + 3, strcspn(rest + 3, "\t\n"));
        }
    }
    for (size_t i = 1; i < places.count; i++) {
        const pg_place *before = places.items[i - 1];
        if (!places.items[i]->symbol && before->symbol) {
            set_symbol(places.items[i], before->symbol_start, before->symbol, SIZE_MAX);
        }
    }
    free(line);
    if (file) {
        fclose(file);
    }
}
