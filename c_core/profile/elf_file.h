/* The little of ELF that is needed to place and name code. */
#ifndef PG_PROFILE_ELF_FILE_H
#define PG_PROFILE_ELF_FILE_H

#include "profile/profile.h"

typedef struct pg_elf_function {
    uint64_t start, size;
    const char *name;
} pg_elf_function;

typedef struct pg_elf {
    const unsigned char *bytes;
    size_t size;
    char build_id[PG_BUILD_ID_SIZE];
    uint64_t inode;
    int64_t changed_at;         /* in seconds */
    pg_elf_function *functions; /* by address, once they are read */
    size_t function_count;
} pg_elf;

/* Gives false unless it is a readable ELF file of this process's class. Close it either way. */
bool pg_elf_open(pg_elf *elf, const char *path);
void pg_elf_close(pg_elf *elf);

/* Fills all but the path, if code lies in that part of the file. */
bool pg_elf_module(const pg_elf *elf, uint64_t offset, uint64_t size, pg_module *module);
/* The bytes of the code at these addresses, or NULL. */
const unsigned char *pg_elf_code(const pg_elf *elf, uint64_t address, size_t size);

/* The function or variable that the file exports by this name. Its start is 0 if there is none. */
pg_elf_function pg_elf_export(const pg_elf *elf, const char *name);
bool pg_elf_read_functions(pg_elf *elf);
/* The function whose bytes include the address, or NULL. */
const pg_elf_function *pg_elf_function_at(const pg_elf *elf, uint64_t address);

/* Writes the GNU build ID in hexadecimal, if these notes have one. */
void pg_elf_build_id(const void *notes, size_t size, size_t alignment,
                     char build_id[PG_BUILD_ID_SIZE]);

#endif
