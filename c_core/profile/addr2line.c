#define _GNU_SOURCE
#include "profile/addr2line.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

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
static int run_addr2line(const char *path, FILE *input, FILE *output) {
    char *arguments[] = {"addr2line", "-a", "-f", "-i", "-C", "-e", (char *)path, NULL};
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

/* Cuts file:line down to the file, and gives the line, or 0 if there is none. */
static int split_place(char *place) {
    char *colon = strrchr(place, ':');
    long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    if (line <= 0 || line > INT_MAX) {
        return 0;
    }
    *colon = '\0';
    return (int)line;
}

/* Each address is followed by pairs of lines: a function, and its file:line. */
static bool read_answers(FILE *output, const uint64_t *addresses, size_t count,
                         pg_answer_taker *take, void *context) {
    text_line first = {0}, place = {0};
    size_t begun = 0;
    bool is_sound = fseek(output, 0, SEEK_SET) == 0;
    while (is_sound && read_line(&first, output)) {
        if (strncmp(first.text, "0x", 2) == 0) {
            is_sound = begun < count && strtoull(first.text, NULL, 16) == addresses[begun++];
        } else if ((is_sound = begun > 0 && read_line(&place, output))) {
            int line = split_place(place.text);
            take(context, begun - 1, strcmp(first.text, "??") != 0 ? first.text : NULL,
                 line ? place.text : NULL, line);
        }
    }
    free(first.text);
    free(place.text);
    return is_sound && begun == count;
}

static bool write_questions(FILE *input, const uint64_t *addresses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fprintf(input, "%" PRIx64 "\n", addresses[i]);
    }
    return fflush(input) == 0 && fseek(input, 0, SEEK_SET) == 0;
}

int pg_addr2line(const char *path, const uint64_t *addresses, size_t count, pg_answer_taker *take,
                 void *context) {
    FILE *input = scratch_file(), *output = scratch_file();
    int problem = input && output && write_questions(input, addresses, count)
                      ? run_addr2line(path, input, output)
                      : EIO;
    if (!problem && !read_answers(output, addresses, count, take, context)) {
        problem = EIO;
    }
    if (input) {
        fclose(input);
    }
    if (output) {
        fclose(output);
    }
    return problem;
}
