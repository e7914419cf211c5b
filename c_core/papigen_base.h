/* The part of libpapigen's interface that does not depend on papi.h. Include papigen.h.
 *
 * Every call that can fail returns 0 or a negative PAPI code, gives its results through
 * out-parameters, and on failure fills the error record, unless that is NULL. */
#ifndef PAPIGEN_BASE_H
#define PAPIGEN_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A binding that compiles the core into itself defines this as nothing. */
#ifndef PAPIGEN_API
#define PAPIGEN_API __attribute__((visibility("default")))
#endif

/* Why a call failed. It is written only on failure, so it needs no initialisation. */
typedef struct papigen_error {
    int code;           /* what the call returned */
    char name[32];      /* "PAPI_ENOEVNT", or the number if this PAPI has no name for it */
    char call[48];      /* the function, without its prefix: "add_event" */
    char event[256];    /* the event concerned, or empty */
    char cause[512];    /* why it failed */
    char cure[384];     /* what to do about it */
    char message[1280]; /* all of the above, for people */
} papigen_error;

/* A constant of papi.h, with the value that it has in the PAPI that the core was built for. */
typedef struct papigen_constant {
    const char *name;  /* "PAPI_DOM_USER" */
    const char *group; /* "Domain", or empty */
    const char *doc;
    int64_t value;
    bool defined; /* false if that PAPI lacks it */
} papigen_constant;

/* Gives every constant. It works even when PAPI cannot be loaded. */
PAPIGEN_API const papigen_constant *papigen_constants(size_t *count);

/* Releases a text, record or list that a call gave, with all that it points to. NULL is fine. */
PAPIGEN_API void papigen_free(void *result);

/* An event is text: a name, or a code in decimal or hexadecimal. These write a code as text, as in
 * papigen_add_event(set, PAPIGEN_CODE(PAPI_TOT_CYC), &error). */
#define PAPIGEN_CODE_SIZE 16
PAPIGEN_API const char *papigen_code_text(char text[PAPIGEN_CODE_SIZE], int code);
#ifndef __cplusplus
#define PAPIGEN_CODE(code) papigen_code_text((char[PAPIGEN_CODE_SIZE]){0}, (code))
#endif

#ifdef __cplusplus
}
#endif

#endif
