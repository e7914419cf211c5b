/* Results that a caller releases in one call, whatever they point to.
 *
 * A result is a zeroed root with any number of zeroed parts, all released by papigen_free(root).
 * Only pg_result_new's NULL needs checking at once: after a part fails, the root remembers. */
#ifndef PG_BASE_RESULT_H
#define PG_BASE_RESULT_H

#include "base/errors.h"

void *pg_result_new(size_t count, size_t size);
void *pg_result_part(void *root, size_t count, size_t size);
/* Copies text up to its NUL or `most` bytes. Gives "" for NULL, and when out of memory. */
const char *pg_result_text(void *root, const char *text, size_t most);
/* Returns 0 if the root and all its parts were allocated. Otherwise frees it and fails. */
int pg_result_check(void *root, const char *call, papigen_error *error);
/* These check the root in the same way, and then store it in the pointer that `result` points to.
 */
int pg_give_record(void *record, void *result, const char *call, papigen_error *error);
int pg_give_list(void *list, size_t count, void *result, size_t *result_count, const char *call,
                 papigen_error *error);
/* Gives the caller a copy of the text. */
int pg_give_text(const char *text, char **result, const char *call, papigen_error *error);

#endif
