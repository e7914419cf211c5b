/* An executable or library, held in memory so that it outlasts its path. One thread at a time may
 * use it. */
#ifndef PG_PROFILE_ELF_FILE_H
#define PG_PROFILE_ELF_FILE_H

#include "profile/file_copy.h"
#include "profile/libdw.h"
#include "profile/profile.h"

typedef struct pg_elf_function {
    uint64_t start, size;
    const char *name;
} pg_elf_function;

typedef struct pg_elf {
    pg_file_copy copy; /* with the path that its module has */
    Elf64_Ehdr header;
    char build_id[PG_BUILD_ID_SIZE];
    void *session, *module; /* libdw's Dwfl and Dwfl_Module, which has the file's own addresses */
    bool has_names;         /* in the copy */
    struct pg_elf *debug;   /* the file that has its debug information, if that is another */
    struct pg_elf *common;  /* the file that dwz moved a part of that to */
    void *image, *dwarf;    /* libdw's Elf and Dwarf, for such a common file */
    struct pg_known_rules *rules; /* for unwinding */
    uint64_t go_table;            /* the offset of a Go program's table of functions */
    uint64_t go_start;
    bool has_kept_samples_waiting; /* while its debug information was read for unwinding */
    bool is_go;
    bool is_32_bit; /* such a file is not read, and has no names */
} pg_elf;

/* Gives NULL unless it is a readable ELF file. A NULL path is the vDSO. */
pg_elf *pg_elf_open(const char *path);
void pg_elf_close(pg_elf *elf);

/* Fills all but the path, if code lies in that part of the file. */
bool pg_elf_module(const pg_elf *elf, uint64_t offset, uint64_t size, pg_module *module);
/* The section of that name. Its size is 0 if there is none. */
Elf64_Shdr pg_elf_section(const pg_elf *elf, const char *name);
/* The function or variable that the file exports by this name. Its start is 0 if there is none. */
pg_elf_function pg_elf_export(const pg_elf *elf, const char *name);
/* Whether the address is in a stub of the PLT. `target` gets the name of the function that the stub
 * calls, or else the start of the one that chooses it, or neither. */
bool pg_elf_stub(const pg_elf *elf, uint64_t address, pg_elf_function *target);

/* Readies `module` and `debug` for naming. Gives false if the file can no longer be read. */
bool pg_elf_load_names(pg_elf *elf);
/* libdw's Dwarf_Frame, which tells how to find the caller from this address, or NULL. It lasts
 * until the next call. */
void *pg_elf_unwind_rules(pg_elf *elf, uint64_t address);

/* Writes the GNU build ID in hexadecimal, if these notes have one. */
void pg_elf_build_id(const void *notes, size_t size, size_t alignment,
                     char build_id[PG_BUILD_ID_SIZE]);

#endif
