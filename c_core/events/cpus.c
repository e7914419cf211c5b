#define _GNU_SOURCE
#include "events/cpus.h"

#include "base/simulation.h"
#include "base/text.h"
#include "libpapi/components.h"
#include "libpapi/session.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* CPUs share a name when the events that our groups use are the same. The models are those of
 * perf's mapfile.csv and of the kernel. docs/groups.md lists the names. */
static const struct {
    const char *name, *ids;
} cpus[] = {
    {"simulator", "simulator"},
    {"intel", "GenuineIntel-*"},
    {"skylake", "GenuineIntel-6-@(4E|5E|8E|9E|A5|A6)"},
    {"skylakex", "GenuineIntel-6-55"},
    {"icelake", "GenuineIntel-6-@(6A|6C|7D|7E|8C|8D|A7)"},
    {"sapphirerapids", "GenuineIntel-6-@(8F|CF)"},
    {"graniterapids", "GenuineIntel-6-A[DE]"},
    {"alderlake", "GenuineIntel-6-@(97|9A|B7|BA|BF|AA|AC)"},
    {"amd", "AuthenticAMD-*"},
    {"zen2", "AuthenticAMD-23-[346-9A]?"},
    {"zen3", "AuthenticAMD-25-?([2-5])?"},
    {"zen4", "AuthenticAMD-25-[16-9A]?"},
    {"zen5", "AuthenticAMD-26-@(?([1-467])?|D[0-7])"},
    {"arm", "Arm-*"},
    {"neoverse-n1", "Arm-41-D0C-*"},
    {"neoverse-v1", "Arm-41-D40-*"},
    {"neoverse-n2", "Arm-@(41|6D)-D49-*"},
    {"neoverse-v2", "Arm-41-D4F-*"},
};

enum { FAMILY, MODEL, IMPLEMENTER, PART, VARIANT, REVISION, NUMBERS };

/* Reads the first processor's lines. */
static void read_id(FILE *file, char *id, size_t size) {
    static const char *const keys[NUMBERS] = {"cpu family", "model",       "CPU implementer",
                                              "CPU part",   "CPU variant", "CPU revision"};
    unsigned long numbers[NUMBERS] = {0};
    char line[4096], vendor[16] = "";
    bool is_arm = false;
    while (fgets(line, sizeof line, file) && line[0] != '\n') {
        char *value = line;
        const char *key = pg_trim(strsep(&value, ":"));
        if (value && strcmp(key, "vendor_id") == 0) {
            snprintf(vendor, sizeof vendor, "%s", pg_trim(value));
        }
        for (size_t i = 0; value && i < NUMBERS; i++) {
            numbers[i] = strcmp(key, keys[i]) == 0 ? strtoul(value, NULL, 0) : numbers[i];
        }
        is_arm |= strcmp(key, keys[IMPLEMENTER]) == 0;
    }
    if (is_arm) {
        snprintf(id, size, "Arm-%lX-%lX-r%lup%lu", numbers[IMPLEMENTER], numbers[PART],
                 numbers[VARIANT], numbers[REVISION]);
    } else {
        snprintf(id, size, "%s-%lu-%lX", vendor[0] ? vendor : "unknown", numbers[FAMILY],
                 numbers[MODEL]);
    }
}

/* Gives NULL for a word that is neither a name nor like an ID, each of which has two hyphens. */
static const char *pattern_of(const char *word) {
    for (size_t i = 0; i < sizeof cpus / sizeof *cpus; i++) {
        if (strcasecmp(cpus[i].name, word) == 0) {
            return cpus[i].ids;
        }
    }
    return strchr(word, '-') != strrchr(word, '-') ? word : NULL;
}

static bool matches(const char *pattern, const char *id) {
    return pattern && fnmatch(pattern, id, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* libpfm asks the CPU itself, and may be told to use another's tables. Where it plainly has another
 * CPU than /proc/cpuinfo, groups follow it, so that a set never mixes the encodings of two. An ID
 * with no name of its own stands, because libpfm takes some new CPUs for their predecessors. */
static const char *agreed_with_libpfm(const char *id) {
    static const struct {
        const char *table, *id;
    } tables[] = {
        {"skx", "GenuineIntel-6-55"},
        {"icx", "GenuineIntel-6-6A"},
        {"spr", "GenuineIntel-6-8F"},
        {"adl_glc", "GenuineIntel-6-9A"},
        {"amd64_fam19h_zen4", "AuthenticAMD-25-11"},
        {"amd64_fam1ah_zen5", "AuthenticAMD-26-2"},
    };
    const char *own = NULL;
    for (size_t i = 0; i < sizeof cpus / sizeof *cpus; i++) {
        own = !strchr(cpus[i].ids, '*') && matches(cpus[i].ids, id) ? cpus[i].ids : own;
    }
    for (size_t i = 0; own && pg_is_ready() && i < sizeof tables / sizeof *tables; i++) {
        if (pg_component_has_pmu(0, tables[i].table) && !matches(own, tables[i].id)) {
            return tables[i].id;
        }
    }
    return id;
}

const char *pg_cpu_id(void) {
    static char id[96];
    if (pg_is_simulated()) {
        return "simulator";
    }
    FILE *file = id[0] ? NULL : fopen("/proc/cpuinfo", "re");
    if (file) {
        read_id(file, id, sizeof id);
        fclose(file);
    }
    return id[0] ? agreed_with_libpfm(id) : "unknown";
}

bool pg_is_cpu_word(const char *word) {
    return pattern_of(word) != NULL;
}

bool pg_cpu_is(const char *word) {
    return matches(pattern_of(word), pg_cpu_id());
}
