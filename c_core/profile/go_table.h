/* The table of functions that every Go program has, even a stripped one, from Go 1.18 on. */
#ifndef PG_PROFILE_GO_TABLE_H
#define PG_PROFILE_GO_TABLE_H

#include "profile/elf_file.h"

/* Fills the file's members about Go. */
void pg_go_notice(pg_elf *elf);
/* How far the function at this address has moved the stack pointer by then, or -1 if not known. */
int64_t pg_go_frame_size(const pg_elf *elf, uint64_t address);

#endif
