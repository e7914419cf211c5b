/* The error record, and what each of PAPI's codes means when nothing more is known. */
#define _GNU_SOURCE
#include "base/errors.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const papigen_constant *find_code(int code) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    for (size_t i = 0; i < count; i++) {
        const papigen_constant *constant = &constants[i];
        if (constant->defined && constant->value == code && strcmp(constant->group, "Errno") == 0) {
            return constant;
        }
    }
    return NULL;
}

void pg_describe_code(char *text, size_t size, int code) {
    const papigen_constant *constant = find_code(code);
    if (code == PAPI_OK) {
        snprintf(text, size, "no error");
    } else if (constant) {
        snprintf(text, size, "%s", constant->doc[0] ? constant->doc : constant->name);
    } else {
        snprintf(text, size, "error %d, which this build of the bindings has no name for", code);
    }
}

/* Users' text must not reach a terminal as control codes, nor be cut inside a UTF-8 character. */
static void copy_printable(char *to, size_t size, const char *from) {
    size_t length = strnlen(from, size - 1);
    while (length > 0 && ((unsigned char)from[length] & 0xC0) == 0x80) {
        length--;
    }
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)from[i];
        to[i] = byte < ' ' || byte == 0x7F ? '?' : from[i];
    }
    to[length] = '\0';
}

int pg_fail_event(papigen_error *error, int code, const char *call, const char *event,
                  const char *cure, const char *cause_format, ...) {
    if (!error) {
        return code;
    }
    char cause[sizeof error->cause + 1];
    va_list arguments;
    va_start(arguments, cause_format);
    vsnprintf(cause, sizeof cause, cause_format, arguments);
    va_end(arguments);
    const papigen_constant *constant = find_code(code);
    error->code = code;
    if (constant) {
        copy_printable(error->name, sizeof error->name, constant->name);
    } else {
        snprintf(error->name, sizeof error->name, "%d", code);
    }
    copy_printable(error->call, sizeof error->call, call);
    copy_printable(error->event, sizeof error->event, event ? event : "");
    copy_printable(error->cause, sizeof error->cause, cause);
    copy_printable(error->cure, sizeof error->cure, cure);
    char message[sizeof error->message];
    snprintf(message, sizeof message,
             event ? "cannot count %s: %s. %s [%s]" : "%s failed: %s. %s [%s]",
             event ? error->event : error->call, error->cause, error->cure, error->name);
    memcpy(error->message, message, sizeof message);
    return code;
}

void pg_error_set_event(papigen_error *error, const char *event) {
    if (error) {
        copy_printable(error->event, sizeof error->event, event);
    }
}

int pg_fail_memory(papigen_error *error, const char *call) {
    return pg_fail(error, PAPI_ENOMEM, call, "Free some memory, or raise the process's limit.",
                   "there is not enough memory");
}

static const char *usual_cure(int code) {
    switch (code) {
    case PAPI_EINVAL:
        return "Check the arguments.";
    case PAPI_ENOCMP:
        return "Choose a component that the doctor report lists as on.";
    case PAPI_ENOEVNT:
    case PAPI_ENOTPRESET:
        return "Choose an event from the events listing.";
    default:
        return "The doctor report shows what works on this machine.";
    }
}

int pg_fail_status(papigen_error *error, int code, const char *call) {
    int system_error = errno;
    char text[256];
    pg_describe_code(text, sizeof text, code);
    size_t length = strlen(text);
    if (length > 1 && text[length - 1] == '.') {
        text[length - 1] = '\0';
    }
    if (text[0] >= 'A' && text[0] <= 'Z' && (text[1] == ' ' || text[1] >= 'a')) {
        text[0] = (char)(text[0] - 'A' + 'a');
    }
    if (code == PAPI_ESYS && system_error != 0) {
        return pg_fail(error, code, call, usual_cure(code), "%s (the last system error was: %s)",
                       text, strerror(system_error));
    }
    return pg_fail(error, code, call, usual_cure(code), "%s", text);
}

int pg_fail_null(papigen_error *error, const char *call, const char *parameter) {
    return pg_fail(error, PAPI_EINVAL, call, "Pass a valid pointer.", "%s is NULL", parameter);
}

static _Atomic int loaded_version = PG_BUILT_VERSION;

int pg_loaded_version(void) {
    return loaded_version;
}

void pg_note_loaded_version(int version) {
    loaded_version = version;
}

/* A name can be used only if both the build's header and the loaded library have it. */
static int older_version(void) {
    return loaded_version < PG_BUILT_VERSION ? loaded_version : PG_BUILT_VERSION;
}

static const char *withheld_function = "", *withheld_cause;

void pg_explain_missing(const char *papi_function, const char *cause) {
    withheld_function = papi_function;
    withheld_cause = cause;
}

int pg_fail_missing(papigen_error *error, const char *call, const char *papi_function) {
    if (strcmp(papi_function, withheld_function) == 0) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Use an ordinary shared build of PAPI.", "%s",
                       withheld_cause);
    }
    return pg_fail(error, PAPI_ENOSUPP, call, "Build and run with a PAPI release that has it.",
                   "PAPI %d.%d has no %s", PAPI_VERSION_MAJOR(older_version()),
                   PAPI_VERSION_MINOR(older_version()), papi_function);
}

int pg_fail_range(papigen_error *error, const char *call, const char *parameter) {
    return pg_fail(error, PAPI_EINVAL, call, "Pass a value that this PAPI release defines.",
                   "%s is out of range, or is a constant that PAPI %d.%d lacks", parameter,
                   PAPI_VERSION_MAJOR(older_version()), PAPI_VERSION_MINOR(older_version()));
}
