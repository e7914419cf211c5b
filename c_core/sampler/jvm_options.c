#define _GNU_SOURCE
#include "sampler/jvm_options.h"

#include "base/files.h"
#include "events/spelling.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SPACES " \t\r\n\f"
#define MAP "+DumpPerfMapAtExit"
/* papi/_cli/jvm.py puts these side by side. */
#define OURS "-XX:" MAP " -XX:-MethodFlushing"

/* A file of arguments can name one of options, and that one of flags. */
enum { DEEPEST_FILE = 3, LARGEST_FILE = 1 << 24 };

/* What the `java` command takes its next word for. Elsewhere any word may be an option. */
typedef enum role { ANY_ROLE, OPTION_OR_MAIN, VALUE, PROGRAM_ARGUMENT } role;

typedef struct reading {
    role next;
    int process, depth;
    bool keeps_frame_pointers, has_ours;
    int reasons_for_map; /* ours among them, and options that could not be read */
} reading;

static void read_word(reading *so_far, char *word);

static void read_line(reading *so_far, char *line) {
    const char *ends = so_far->depth > 0 ? SPACES "#" : SPACES;
    /* Escapes are not followed, so nothing is certain after one. */
    if (so_far->next != ANY_ROLE && so_far->next != PROGRAM_ARGUMENT && strchr(line, '\\')) {
        so_far->next = ANY_ROLE;
        so_far->reasons_for_map++;
    }
    for (char end = ' '; end && end != '#'; line++) {
        char *word = line, *to = line;
        for (char quote = 0; *line && (quote || !strchr(ends, *line)); line++) {
            if (quote ? *line == quote : *line == '"' || *line == '\'') {
                quote = (char)(quote ? 0 : *line);
            } else {
                *to++ = *line;
            }
        }
        end = *line;
        *to = '\0';
        if (line > word) {
            read_word(so_far, word);
        }
    }
}

/* Reading a pipe would take what it holds. */
static void read_file(reading *so_far, const char *name) {
    char path[PATH_MAX + 32], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s/%s", so_far->process, name[0] == '/' ? "root" : "cwd",
             name);
    struct stat facts;
    /* These two would lead to descriptors of our own. */
    bool is_fit = !pg_has_prefix(name, "/dev/") && !pg_has_prefix(name, "/proc/") &&
                  so_far->depth < DEEPEST_FILE && stat(path, &facts) == 0 &&
                  S_ISREG(facts.st_mode) && facts.st_size < LARGEST_FILE;
    FILE *file = is_fit ? fopen(path, "re") : NULL;
    if (!file) {
        so_far->reasons_for_map++;
        return;
    }
    so_far->depth++;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        read_line(so_far, line);
    }
    so_far->depth--;
    free(line);
    fclose(file);
}

/* An unknown long option is taken to have a value, so that no option after it is missed. */
static role role_after(const char *word) {
    static const char *const with_values[] = {"-cp", "-classpath", "-p"};
    static const char *const without[] = {"--module", "--enable-preview", "--show-version",
                                          "--show-module-resolution", "--disable-@files"};
    if (word[0] != '-' || pg_has_prefix(word, "--module=")) {
        return PROGRAM_ARGUMENT;
    }
    bool has_value = pg_has_prefix(word, "--") && !strchr(word, '=');
    for (size_t i = 0; i < sizeof with_values / sizeof *with_values; i++) {
        has_value |= strcmp(word, with_values[i]) == 0;
    }
    for (size_t i = 0; i < sizeof without / sizeof *without; i++) {
        has_value &= strcmp(word, without[i]) != 0;
    }
    return has_value ? VALUE : OPTION_OR_MAIN;
}

static void read_word(reading *so_far, char *word) {
    role own = so_far->next;
    if (own == PROGRAM_ARGUMENT) {
        return;
    }
    if (word[0] == '@') {
        read_file(so_far, word + 1);
        return;
    }
    if (pg_has_prefix(word, "-XX:VMOptionsFile=") || pg_has_prefix(word, "-XX:Flags=")) {
        so_far->next = ANY_ROLE;
        read_file(so_far, strchr(word, '=') + 1);
    }
    so_far->next = own == ANY_ROLE ? ANY_ROLE : own == VALUE ? OPTION_OR_MAIN : role_after(word);
    /* A native agent may write a map of its own. */
    so_far->reasons_for_map +=
        strstr(word, MAP) || pg_has_prefix(word, "-agent") || pg_has_prefix(word, "-Xrun");
    if (pg_has_prefix(word, "-XX:") && word[strlen("-XX:")] &&
        strcmp(word + strlen("-XX:+"), "PreserveFramePointer") == 0) {
        so_far->keeps_frame_pointers = word[strlen("-XX:")] == '+';
    }
}

/* Reads the entries of a file in /proc that begin with the prefix, and gives whether it has any. */
static bool read_entries(reading *so_far, const char *name, const char *prefix) {
    char path[64], *entry = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", so_far->process, name);
    FILE *file = fopen(path, "re");
    bool has_any = false;
    for (size_t capacity = 0; file && getdelim(&entry, &capacity, '\0', file) > 0;) {
        has_any = true;
        if (!prefix[0]) {
            read_word(so_far, entry);
        } else if (pg_has_prefix(entry, prefix)) {
            so_far->has_ours |= pg_has_prefix(entry, "JDK_") && strstr(entry, OURS);
            read_line(so_far, entry + strlen(prefix));
        }
    }
    free(entry);
    if (file) {
        fclose(file);
    }
    return has_any;
}

static bool is_java_command(int process) {
    char path[64], name[32];
    snprintf(path, sizeof path, "/proc/%d/comm", process);
    return pg_read_line(AT_FDCWD, path, name, sizeof name) && strcmp(name, "java") == 0;
}

/* In the JVM's order, where the last one wins. It reads no other variable, such as JAVA_OPTS. */
pg_jvm_options pg_jvm_options_of(int process, const char *library) {
    reading all = {.process = process};
    read_entries(&all, "environ", "JAVA_TOOL_OPTIONS=");
    bool is_java = is_java_command(process);
    /* Only the `java` command reads JDK_JAVA_OPTIONS, and only from release 9. Until then the
     * library lay in a folder for the architecture. */
    if (is_java && strstr(library, "/lib/server/")) {
        read_entries(&all, "environ", "JDK_JAVA_OPTIONS=");
    }
    all.next = is_java ? VALUE : ANY_ROLE; /* the first word is its name */
    read_entries(&all, "cmdline", "");
    all.next = ANY_ROLE;
    bool still_runs = read_entries(&all, "environ", "_JAVA_OPTIONS=");
    return (pg_jvm_options){all.keeps_frame_pointers,
                            still_runs && all.has_ours && all.reasons_for_map == 1};
}
