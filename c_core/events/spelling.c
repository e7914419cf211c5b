#define _GNU_SOURCE
#include "events/spelling.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What starts a unit mask or a qualifier, for libpfm. */
static const char marks[] = ":.";

int pg_trim_name(const char *text, char name[PG_NAME_SIZE], const char *call,
                 papigen_error *error) {
    static const char cure[] = "Give a name such as PAPI_TOT_CYC or perf::PAGE-FAULTS.";
    if (!text) {
        return pg_fail_null(error, call, "event");
    }
    if (strnlen(text, PG_MAX_EVENT_NAME) == PG_MAX_EVENT_NAME) {
        return pg_fail_event(error, PAPI_EINVAL, call, text, cure,
                             "the name is too long: the most is %d bytes", PG_MAX_EVENT_NAME - 1);
    }
    snprintf(name, PG_NAME_SIZE, "%s", text);
    const char *trimmed = pg_trim(name);
    memmove(name, trimmed, strlen(trimmed) + 1);
    return *name ? PAPI_OK : pg_fail(error, PAPI_EINVAL, call, cure, "the event's name is empty");
}

bool pg_parse_code(const char *name, int *code) {
    bool is_hex = name[0] == '0' && (name[1] == 'x' || name[1] == 'X');
    char *end = NULL;
    long long value = strtoll(name, &end, is_hex ? 16 : 10);
    if (end == name || *end) {
        return false;
    }
    *code = value >= INT32_MIN && value <= UINT32_MAX ? (int)(uint32_t)value : 0;
    return true;
}

const char *papigen_code_text(char text[PAPIGEN_CODE_SIZE], int code) {
    snprintf(text, PAPIGEN_CODE_SIZE, "%#x", (unsigned)code);
    return text;
}

const char *pg_without_prefix(const char *name) {
    for (const char *colons = strstr(name, "::"); colons; colons = strstr(name, "::")) {
        name = colons + strspn(colons, ":");
    }
    return name;
}

bool pg_is_software_clock(const char *name) {
    return pg_has_prefix(name, "perf::") &&
           (strcasestr(name, "TASK-CLOCK") || strcasestr(name, "TASK_CLOCK") ||
            strcasestr(name, "CPU-CLOCK") || strcasestr(name, "CPU_CLOCK"));
}

/* The locale's idea of case must not matter. */
static void change_case(char *from, const char *to, char old_a, char new_a) {
    for (; from < to; from++) {
        if (*from >= old_a && *from <= old_a + ('z' - 'a')) {
            *from = (char)(*from - old_a + new_a);
        }
    }
}

void pg_upper_case(char *text) {
    change_case(text, text + strlen(text), 'a', 'A');
}

void pg_copy_mask_case(char *name, const char *model) {
    const char *mask = strrchr(pg_without_prefix(model), ':');
    size_t length = mask ? strcspn(mask + 1, "=") : 0;
    char *event = name + (pg_without_prefix(name) - name);
    for (char *mark = strchr(event, ':'); mask && mark; mark = strchr(mark + 1, ':')) {
        if (strcspn(mark + 1, ":=") == length && strncasecmp(mark + 1, mask + 1, length) == 0) {
            memcpy(mark + 1, mask + 1, length);
        }
    }
}

static bool is_qualifier(const char *qualifier, const char *key) {
    size_t length = strlen(key);
    return strcspn(qualifier, ":.=") == length && strncasecmp(qualifier, key, length) == 0;
}

bool pg_has_sampling_qualifier(const char *name) {
    for (const char *mark = strpbrk(name, marks); mark; mark = strpbrk(mark + 1, marks)) {
        if (is_qualifier(mark + 1, "period") || is_qualifier(mark + 1, "freq")) {
            return true;
        }
    }
    return false;
}

int pg_take_precision(char *name) {
    if (strstr(name, ":::")) {
        return -1;
    }
    /* perf has no colon after a slash, as in cpu/event=60/pp. */
    char *slash = strrchr(name, '/');
    char *mark = slash ? slash : strchr(name + (pg_without_prefix(name) - name), ':');
    for (; mark; mark = strchr(mark + 1, ':')) {
        char *word = mark + 1, *end = strchrnul(word, ':'), *first = word + strcspn(word, "p:");
        size_t level = strspn(first, "p");
        char *rest = first + level;
        if (end - word == sizeof "precise=" && strncasecmp(word, "precise=", 8) == 0 &&
            strchr("0123", end[-1])) {
            level = (size_t)(end[-1] - '0');
            first = word;
            rest = end;
        } else if (level == 0 || level > 3 || word + strspn(word, "ukhp") != end) {
            continue;
        }
        first -= first == word && rest == end && *mark == ':';
        memmove(first, rest, strlen(rest) + 1);
        return (int)level;
    }
    return -1;
}

static void insert_colon(const char *name, char *place) {
    if (strlen(name) < PG_MAX_EVENT_NAME) {
        memmove(place + 1, place, strlen(place) + 1);
        *place = ':';
    }
}

static void respell_domains(const char *name, char *event) {
    for (char *mark = strpbrk(event, marks); mark; mark = strpbrk(mark + 1, marks)) {
        char *qualifier = mark + 1;
        /* perf runs them together, as in :uk. */
        size_t letters = strspn(qualifier, "ukhUK");
        if (letters > 1 && letters == strcspn(qualifier, marks)) {
            insert_colon(name, qualifier + 1);
        }
        /* libpapi overrides these two with the set's domain, unless they are spelled just so. */
        if (is_qualifier(qualifier, "u") || is_qualifier(qualifier, "k")) {
            *mark = ':';
            change_case(qualifier, qualifier + 1, 'A', 'a');
            if (qualifier[1] != '=' && strlen(name) < PG_MAX_EVENT_NAME) {
                memmove(qualifier + 3, qualifier + 1, strlen(qualifier + 1) + 1);
                qualifier[1] = '=';
                qualifier[2] = '1';
            }
            /* libpfm also takes the first letters of yes, true, no and false. */
            if (qualifier[1] == '=' && strcspn(qualifier + 2, marks) == 1 &&
                strchr("yYtTnNfF", qualifier[2])) {
                qualifier[2] = strchr("yYtT", qualifier[2]) ? '1' : '0';
            }
        }
    }
}

void pg_respell_sysfs(char name[PG_NAME_SIZE]) {
    change_case(name, name + strlen(name), 'A', 'a');
    char *slash = strrchr(name, '/');
    /* perf has no colon there, as in cpu/event=60/u. */
    if (slash[1] && !strchr(marks, slash[1])) {
        insert_colon(name, slash + 1);
    }
    respell_domains(name, slash);
}

int pg_respell(char name[PG_NAME_SIZE], const char *call, papigen_error *error) {
    char *event = name + (pg_without_prefix(name) - name);
    /* libpfm would count the first of a list, and ignore the rest. */
    if (strchr(name, ',')) {
        return pg_fail_event(error, PAPI_EINVAL, call, name, "Give each event separately.",
                             "the name has a comma");
    }
    if (pg_has_sampling_qualifier(name)) {
        return pg_fail_event(
            error, PAPI_EINVAL, call, name, "Drop the qualifier, and sample with the Profiler.",
            "a period or freq qualifier raises a signal that would kill the process");
    }
    respell_domains(name, event);
    change_case(name, event, 'A', 'a');
    /* Only a raw encoding, such as r00c0, must be in lower case. */
    size_t length = strcspn(event, ":");
    bool is_raw = (event[0] == 'r' || event[0] == 'R') && length > 1 &&
                  strspn(event + 1, "0123456789abcdefABCDEFxX") == length - 1;
    change_case(event, event + length, is_raw ? 'A' : 'a', is_raw ? 'a' : 'A');
    return PAPI_OK;
}

bool pg_read_domains(const char *text, struct perf_event_attr *request) {
    for (; *text; text += text[3] == ':' ? 4 : 3) {
        if (!strchr("uk", text[0]) || text[1] != '=' || (text[2] != '0' && text[2] != '1')) {
            return false;
        }
        if (text[0] == 'u') {
            request->exclude_user = text[2] == '0';
        } else {
            request->exclude_kernel = text[2] == '0';
        }
    }
    return true;
}
