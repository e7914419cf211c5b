#include "base/result.h"

#include <stdlib.h>
#include <string.h>

/* It stands before each root and each part. A root's chain holds its parts. */
typedef struct block {
    _Alignas(max_align_t) struct block *next;
    bool has_failed;
} block;

static block *block_of(void *root) {
    return (block *)root - 1;
}

void *pg_result_new(size_t count, size_t size) {
    if (size != 0 && count > (SIZE_MAX - sizeof(block)) / size) {
        return NULL;
    }
    block *head = calloc(1, sizeof(block) + count * size);
    return head ? head + 1 : NULL;
}

void *pg_result_part(void *root, size_t count, size_t size) {
    void *part = pg_result_new(count, size);
    if (part) {
        block_of(part)->next = block_of(root)->next;
        block_of(root)->next = block_of(part);
    } else {
        block_of(root)->has_failed = true;
    }
    return part;
}

const char *pg_result_text(void *root, const char *text, size_t most) {
    size_t length = 0;
    while (text && length < most && text[length]) {
        length++;
    }
    char *copy = length ? pg_result_part(root, length + 1, 1) : NULL;
    return copy ? memcpy(copy, text, length) : "";
}

int pg_result_check(void *root, const char *call, papigen_error *error) {
    if (root && !block_of(root)->has_failed) {
        return PAPI_OK;
    }
    papigen_free(root);
    return pg_fail_memory(error, call);
}

int pg_give_list(void *list, size_t count, void *result, size_t *result_count, const char *call,
                 papigen_error *error) {
    int status = pg_result_check(list, call, error);
    if (status == PAPI_OK) {
        memcpy(result, (const void *)&list, sizeof list);
        *result_count = count;
    }
    return status;
}

int pg_give_record(void *record, void *result, const char *call, papigen_error *error) {
    return pg_give_list(record, 1, result, &(size_t){0}, call, error);
}

int pg_give_text(const char *text, char **result, const char *call, papigen_error *error) {
    size_t size = strlen(text) + 1;
    char *copy = pg_result_new(size, 1);
    if (!copy) {
        return pg_fail_memory(error, call);
    }
    *result = memcpy(copy, text, size);
    return PAPI_OK;
}

void papigen_free(void *result) {
    block *next = result ? block_of(result) : NULL;
    while (next) {
        block *current = next;
        next = current->next;
        free(current);
    }
}
