/* Giving buckets the names of their functions and source lines. */
#ifndef PG_PROFILE_NAMES_H
#define PG_PROFILE_NAMES_H

#include "profile/profile.h"

/* Names the buckets of a merged profile. What cannot be named stays as it is, with a warning where
 * there is a cure. It runs another program, so hold no lock. */
void pg_profile_name(pg_profile *profile);

/* For a language whose run time knows its own functions better than its files do. Given an address
 * in this process, it calls pg_bucket_name or does nothing. It never runs in a signal handler. */
typedef void (*pg_code_namer)(uintptr_t address, pg_bucket *bucket);
void pg_set_code_namer(pg_code_namer namer);

/* Replaces the bucket's names with copies of these. `file` may be NULL. */
void pg_bucket_name(pg_bucket *bucket, const char *function, const char *file, int line);

#endif
