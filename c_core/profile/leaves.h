/* Finding the caller of a function that sets up no frame, as compilers have it for small ones even
 * with frame pointers on. The kernel's chain skips that caller, whose return address is then on top
 * of the stack or in the link register. Each sample has that word as a guess, and these judge it.
 */
#ifndef PG_PROFILE_LEAVES_H
#define PG_PROFILE_LEAVES_H

#include "profile/elf_file.h"

/* Whether the return address can still be where the call put it, in the function at `entry`. */
bool pg_may_lack_frame(const pg_elf *elf, uint64_t entry, uint64_t address);
/* Whether a call instruction ends with the byte at this address. */
bool pg_ends_call(const pg_elf *elf, uint64_t address);

#endif
