/* A process's code, as that process sees it. */
#ifndef PG_SAMPLER_MAPPED_H
#define PG_SAMPLER_MAPPED_H

#include "profile/elf_file.h"

/* Executable memory, as the kernel describes it. */
typedef struct pg_mapped {
    uint64_t start, size, file_offset, inode;
    char *path;
} pg_mapped;

typedef void pg_mapped_visitor(void *context, int process, const pg_mapped *mapped);
void pg_mapped_each(int process, pg_mapped_visitor *visit, void *context);

/* Whether it is a file's code, or the vDSO. */
bool pg_mapped_is_module(const pg_mapped *mapped);
/* Gives the very file that is mapped, or NULL. It cuts the mark of a deleted file off the path. */
pg_elf *pg_mapped_open(int process, const pg_mapped *mapped);

#endif
