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

#define MAP "+DumpPerfMapAtExit"
/* papi/_cli/jvm.py puts these side by side. */
#define OURS "-XX:" MAP " -XX:-MethodFlushing"

/* A file of arguments can name one of options, and that one of flags. */
enum { DEEPEST_FILE = 3, LARGEST_FILE = 1 << 24 };

typedef struct reading {
    int process, depth;
    bool keeps_frame_pointers, has_ours;
    int reasons_for_map; /* ours among them, and options that could not be read */
} reading;

static void read_word(reading *so_far, char *word);

/* Quotes only part words here. A path with a space is then not found, and the map is kept. */
static void read_line(reading *so_far, char *line) {
    bool is_comment = false;
    char *rest = NULL;
    for (char *word; (word = strtok_r(rest ? NULL : line, " \t\r\n\"'", &rest));) {
        bool before = so_far->keeps_frame_pointers;
        /* It may be within quotes, so what follows may still ask for a map. */
        is_comment |= so_far->depth > 0 && word[0] == '#';
        read_word(so_far, word);
        so_far->keeps_frame_pointers = is_comment ? before : so_far->keeps_frame_pointers;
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

static void read_word(reading *so_far, char *word) {
    static const char *const of_files[] = {"@", "-XX:VMOptionsFile=", "-XX:Flags="};
    for (size_t i = 0; i < sizeof of_files / sizeof *of_files; i++) {
        if (pg_has_prefix(word, of_files[i])) {
            read_file(so_far, word + strlen(of_files[i]));
        }
    }
    /* A native agent may write a map of its own. */
    so_far->reasons_for_map += strstr(word, MAP) || pg_has_prefix(word, "-agentpath:");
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

/* Only the `java` command reads JDK_JAVA_OPTIONS, and only from release 9. Until then the library
 * lay in a folder for the architecture. */
static bool reads_launcher_options(int process, const char *library) {
    char path[64], name[32];
    snprintf(path, sizeof path, "/proc/%d/comm", process);
    return strstr(library, "/lib/server/") && pg_read_line(AT_FDCWD, path, name, sizeof name) &&
           strcmp(name, "java") == 0;
}

/* In the JVM's order, where the last one wins. It reads no other variable, such as JAVA_OPTS. */
pg_jvm_options pg_jvm_options_of(int process, const char *library) {
    reading all = {.process = process};
    read_entries(&all, "environ", "JAVA_TOOL_OPTIONS=");
    if (reads_launcher_options(process, library)) {
        read_entries(&all, "environ", "JDK_JAVA_OPTIONS=");
    }
    read_entries(&all, "cmdline", "");
    bool still_runs = read_entries(&all, "environ", "_JAVA_OPTIONS=");
    return (pg_jvm_options){all.keeps_frame_pointers,
                            still_runs && all.has_ours && all.reasons_for_map == 1};
}
