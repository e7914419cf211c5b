/* elfutils' libdw, which is loaded on first use. What is used of its interface is declared here, so
 * that building needs none of its headers. */
#ifndef PG_PROFILE_LIBDW_H
#define PG_PROFILE_LIBDW_H

#include "base/errors.h"

#include <elf.h>

/* Dwarf_Die: an entry of the debug information. */
typedef struct pg_die {
    void *opaque[4];
} pg_die;

/* Dwarf_Attribute. */
typedef struct pg_attribute {
    void *opaque[4];
} pg_attribute;

/* Dwarf_Op: a step of an expression. */
typedef struct pg_operation {
    uint8_t code;
    uint64_t number, second_number, offset;
} pg_operation;

/* Dwfl_Callbacks. */
typedef struct pg_dwfl_callbacks {
    int (*find_elf)(void *module, void **context, const char *name, uint64_t base, char **path,
                    void **elf);
    int (*find_debuginfo)(void *module, void **context, const char *name, uint64_t base,
                          const char *path, const char *link, uint32_t checksum, char **found);
    void *unused[2];
} pg_dwfl_callbacks;

#define PG_LIBDW_FUNCTIONS(X)                                                                      \
    X(void *, elf_memory, (void *, size_t))                                                        \
    X(int, elf_end, (void *))                                                                      \
    X(void *, dwarf_begin_elf, (void *, int, void *))                                              \
    X(int, dwarf_end, (void *))                                                                    \
    X(void, dwarf_setalt, (void *, void *))                                                        \
    X(void *, dwfl_module_getdwarf, (void *, uint64_t *))                                          \
    X(void *, dwfl_begin, (const pg_dwfl_callbacks *))                                             \
    X(void, dwfl_end, (void *))                                                                    \
    X(void *, dwfl_report_module, (void *, const char *, uint64_t, uint64_t))                      \
    X(int, dwfl_report_end, (void *, void *, void *))                                              \
    X(const char *, dwfl_module_info,                                                              \
      (void *, void ***, void *, void *, uint64_t *, void *, void *, void *))                      \
    X(int, dwfl_module_getsymtab, (void *))                                                        \
    X(const char *, dwfl_module_getsym_info,                                                       \
      (void *, int, Elf64_Sym *, uint64_t *, void *, void *, void *))                              \
    X(pg_die *, dwfl_module_nextcu, (void *, pg_die *, uint64_t *))                                \
    X(void *, dwfl_module_eh_cfi, (void *, uint64_t *))                                            \
    X(void *, dwfl_module_dwarf_cfi, (void *, uint64_t *))                                         \
    X(int, dwarf_cfi_addrframe, (void *, uint64_t, void **))                                       \
    X(int, dwarf_frame_info, (void *, void *, void *, bool *))                                     \
    X(int, dwarf_frame_cfa, (void *, pg_operation **, size_t *))                                   \
    X(int, dwarf_frame_register, (void *, int, pg_operation *, pg_operation **, size_t *))         \
    X(int, dwarf_child, (pg_die *, pg_die *))                                                      \
    X(int, dwarf_siblingof, (pg_die *, pg_die *))                                                  \
    X(int, dwarf_tag, (pg_die *))                                                                  \
    X(ptrdiff_t, dwarf_ranges, (pg_die *, ptrdiff_t, uint64_t *, uint64_t *, uint64_t *))          \
    X(pg_attribute *, dwarf_attr_integrate, (pg_die *, unsigned, pg_attribute *))                  \
    X(const char *, dwarf_formstring, (pg_attribute *))                                            \
    X(int, dwarf_formudata, (pg_attribute *, uint64_t *))                                          \
    X(int, dwarf_getsrcfiles, (pg_die *, void **, size_t *))                                       \
    X(const char *, dwarf_filesrc, (void *, size_t, void *, void *))                               \
    X(void *, dwarf_getsrc_die, (pg_die *, uint64_t))                                              \
    X(const char *, dwarf_linesrc, (void *, void *, void *))                                       \
    X(int, dwarf_lineno, (void *, int *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): they are parts of a declaration */
#define PG_LIBDW_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct pg_libdw {
    PG_LIBDW_FUNCTIONS(PG_LIBDW_MEMBER)
} pg_libdw;
extern pg_libdw pg_dw;

/* Under the lock. Fills the table, unless that is done. */
int pg_libdw_load(const char *call, papigen_error *error);

/* Gives a copy to free, as the programmer wrote it if it is C++, or NULL. */
char *pg_demangle(const char *symbol);

#endif
