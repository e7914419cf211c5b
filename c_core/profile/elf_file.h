/* The little of ELF that is needed to check a symboliser's answers. */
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
    pg_elf_function *functions; /* by address */
    size_t function_count;
} pg_elf;

/* Gives false unless it is a readable ELF file of this process's class. Close it either way. */
bool pg_elf_open(pg_elf *elf, const char *path);
void pg_elf_close(pg_elf *elf);

/* The symbol whose bytes include the address, or NULL. */
const char *pg_elf_function_at(const pg_elf *elf, uint64_t address);

/* Writes the GNU build ID in hexadecimal, if these notes have one. */
void pg_elf_build_id(const void *notes, size_t size, size_t alignment,
                     char build_id[PG_BUILD_ID_SIZE]);

#endif
