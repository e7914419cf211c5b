/* An executable or library, held in memory so that it outlasts its path. One thread at a time may
 * use it. */
#ifndef PG_PROFILE_ELF_FILE_H
#define PG_PROFILE_ELF_FILE_H

#include "profile/libdw.h"
#include "profile/profile.h"

#include <sys/stat.h>

typedef struct pg_elf_function {
    uint64_t start, size;
    const char *name;
} pg_elf_function;

typedef struct pg_elf {
    unsigned char *bytes;
    size_t size;
    char build_id[PG_BUILD_ID_SIZE];
    const char *path; /* as its module has it */
    int descriptor;   /* or -1, once the path is known to lead to it */
    struct stat facts;
    void *session, *module;        /* libdw's, once they are needed */
    struct pg_known_rules *rules;  /* for unwinding */
    const unsigned char *go_table; /* of a Go program's functions */
    uint64_t go_start;
    bool is_go;
} pg_elf;

/* Gives NULL unless it is a readable 64-bit ELF file. A NULL path is the vDSO. */
pg_elf *pg_elf_open(const char *path);
void pg_elf_close(pg_elf *elf);
/* The path must outlast it. */
void pg_elf_set_path(pg_elf *elf, const char *path);
/* Gives false once the file has been overwritten in place. Its bytes must not be read then. */
bool pg_elf_is_intact(const pg_elf *elf);

/* Fills all but the path, if code lies in that part of the file. */
bool pg_elf_module(const pg_elf *elf, uint64_t offset, uint64_t size, pg_module *module);
/* The section of that name. Its size is 0 if there is none. */
Elf64_Shdr pg_elf_section(const pg_elf *elf, const char *name);
/* Copies bytes from that offset, unless the file is too short. */
bool pg_elf_read(const pg_elf *elf, uint64_t offset, void *bytes, size_t size);
/* The function or variable that the file exports by this name. Its start is 0 if there is none. */
pg_elf_function pg_elf_export(const pg_elf *elf, const char *name);
/* Whether the address is in a stub of the PLT. `target` gets the name of the function that the stub
 * calls, or else the start of the one that chooses it, or neither. */
bool pg_elf_stub(const pg_elf *elf, uint64_t address, pg_elf_function *target);

/* libdw's Dwfl_Module, with the file's own addresses, or NULL. */
void *pg_elf_in_libdw(pg_elf *elf);
/* libdw's Dwarf_Frame, which tells how to find the caller from this address, or NULL. It lasts
 * until the next call. */
void *pg_elf_unwind_rules(pg_elf *elf, uint64_t address);

/* Writes the GNU build ID in hexadecimal, if these notes have one. */
void pg_elf_build_id(const void *notes, size_t size, size_t alignment,
                     char build_id[PG_BUILD_ID_SIZE]);

#endif
