/* Names come from the language's run time, else from addr2line, else from the symbol table. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "profile/names.h"

#include "profile/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static _Atomic pg_code_namer code_namer;

void pg_set_code_namer(pg_code_namer namer) {
    atomic_store(&code_namer, namer);
}

void pg_bucket_name(pg_bucket *bucket, const char *function, const char *file, int line) {
    char *function_copy = function ? strdup(function) : NULL;
    free(bucket->function);
    free(bucket->file);
    bucket->function = function_copy;
    bucket->file = file ? strdup(file) : NULL;
    bucket->line = bucket->file ? line : 0;
}

/* Files in memory, where pipes could deadlock or raise SIGPIPE. It is never a standard descriptor,
 * which the child's redirections would overwrite. */
static FILE *scratch_file(void) {
    int low = memfd_create("papigen", MFD_CLOEXEC);
    if (low < 0) {
        return NULL;
    }
    int high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
    FILE *file = high < 0 ? NULL : fdopen(high, "w+");
    if (!file && high >= 0) {
        close(high);
    }
    return file;
}

/* posix_spawn needs no shell, copies no heap and runs no fork handlers. Gives 0 or an errno. */
static int run_addr2line(char *path, FILE *input, FILE *output) {
    char *arguments[] = {"addr2line", "-a", "-f", "-C", "-e", path, NULL};
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem) {
        return problem;
    }
    pid_t child = 0;
    if (posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0)) {
        problem = ENOMEM;
    } else {
        problem = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    /* The program may reap the child first, so its answers count, and not its exit status. */
    while (!problem && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    return problem;
}

typedef struct text_line {
    char *text;
    size_t capacity;
} text_line;

static bool read_line(text_line *line, FILE *file) {
    ssize_t length = getline(&line->text, &line->capacity, file);
    if (length <= 0 || line->text[length - 1] != '\n') {
        return false;
    }
    line->text[length - 1] = '\0';
    return true;
}

/* Without debug information addr2line gives the nearest symbol, however far away, and in a stripped
 * library that is another function's. So its name needs a line, or a symbol that holds the address.
 */
static void take_answer(pg_bucket *bucket, const char *function, char *place, const char *symbol) {
    char *colon = strrchr(place, ':');
    long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    bool has_line = line > 0 && line <= INT_MAX;
    if (has_line) {
        *colon = '\0';
    }
    bool is_demangled = symbol && strncmp(symbol, "_Z", 2) == 0;
    bool is_trusted = strcmp(function, "??") != 0 && (has_line || is_demangled);
    pg_bucket_name(bucket, is_trusted ? function : symbol, has_line ? place : NULL, (int)line);
}

/* Each answer is three lines: the address, the function and file:line. */
static bool read_answers(FILE *output, const pg_elf *elf, pg_bucket *buckets, size_t count) {
    text_line address = {0}, function = {0}, place = {0};
    bool is_whole = fseek(output, 0, SEEK_SET) == 0;
    for (pg_bucket *bucket = buckets; is_whole && bucket < buckets + count; bucket++) {
        if (bucket->function) {
            continue;
        }
        is_whole = read_line(&address, output) && read_line(&function, output) &&
                   read_line(&place, output) && strtoull(address.text, NULL, 16) == bucket->address;
        if (is_whole) {
            take_answer(bucket, function.text, place.text,
                        pg_elf_function_at(elf, bucket->address));
        }
    }
    free(address.text);
    free(function.text);
    free(place.text);
    return is_whole;
}

static bool write_questions(FILE *input, const pg_bucket *buckets, size_t count) {
    for (const pg_bucket *bucket = buckets; bucket < buckets + count; bucket++) {
        if (!bucket->function) {
            fprintf(input, "%" PRIx64 "\n", bucket->address);
        }
    }
    return fflush(input) == 0 && fseek(input, 0, SEEK_SET) == 0;
}

static void ask_addr2line(pg_profile *profile, const pg_module *module, const pg_elf *elf,
                          pg_bucket *buckets, size_t count) {
    FILE *input = scratch_file(), *output = scratch_file();
    int problem = input && output && write_questions(input, buckets, count)
                      ? run_addr2line(module->path, input, output)
                      : EIO;
    if (problem == ENOENT) {
        pg_profile_warn(profile, "Native code has no source lines, because addr2line is not on the "
                                 "PATH. Install binutils.");
    } else if (problem || !read_answers(output, elf, buckets, count)) {
        pg_profile_warn(profile, "%s has no source lines, because addr2line failed on it.",
                        module->path);
    }
    if (input) {
        fclose(input);
    }
    if (output) {
        fclose(output);
    }
}

static void name_from_file(pg_profile *profile, const pg_module *module, pg_bucket *buckets,
                           size_t count) {
    pg_elf elf;
    if (pg_elf_open(&elf, module->path) && strcmp(elf.build_id, module->build_id) == 0) {
        ask_addr2line(profile, module, &elf, buckets, count);
        for (pg_bucket *bucket = buckets; bucket < buckets + count; bucket++) {
            if (!bucket->function && !bucket->file) {
                pg_bucket_name(bucket, pg_elf_function_at(&elf, bucket->address), NULL, 0);
            }
        }
    } else {
        pg_profile_warn(profile,
                        "%s has no names, because its file is gone, unreadable or has changed "
                        "since it was loaded. Keep it until the results are taken.",
                        module->path);
    }
    pg_elf_close(&elf);
}

static void name_module(pg_profile *profile, pg_bucket *buckets, size_t count) {
    const pg_module *module = &profile->modules[buckets->module];
    pg_code_namer namer = atomic_load(&code_namer);
    bool is_done = true;
    for (pg_bucket *bucket = buckets; bucket < buckets + count; bucket++) {
        if (namer) {
            namer((uintptr_t)(module->bias + bucket->address), bucket);
        }
        is_done = is_done && bucket->function;
    }
    bool has_file = module->path[0] == '/'; /* the vDSO has none */
    if (!is_done && has_file) {
        name_from_file(profile, module, buckets, count);
    }
}

void pg_profile_name(pg_profile *profile) {
    for (size_t first = 0, end = 0; first < profile->bucket_count; first = end) {
        pg_bucket *run = &profile->buckets[first];
        while (end < profile->bucket_count && profile->buckets[end].module == run->module &&
               profile->buckets[end].is_stored == run->is_stored) {
            end++;
        }
        if (!run->is_stored) {
            name_module(profile, run, end - first);
        }
    }
}
