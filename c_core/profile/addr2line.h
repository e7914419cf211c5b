/* Asking binutils' addr2line for functions and source lines. */
#ifndef PG_PROFILE_ADDR2LINE_H
#define PG_PROFILE_ADDR2LINE_H

#include <stddef.h>
#include <stdint.h>

/* Takes an answer about the address with that number. Inlined code has several, the innermost
 * first. A name that is not known is NULL. */
typedef void pg_answer_taker(void *context, size_t number, const char *function, const char *file,
                             int line);

/* Gives 0, ENOENT if the program is not on the PATH, or another errno. */
int pg_addr2line(const char *path, const uint64_t *addresses, size_t count, pg_answer_taker *take,
                 void *context);

#endif
