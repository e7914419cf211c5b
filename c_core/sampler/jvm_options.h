/* What a JVM was started with, as far as its samples depend on it. */
#ifndef PG_SAMPLER_JVM_OPTIONS_H
#define PG_SAMPLER_JVM_OPTIONS_H

#include <stdbool.h>

typedef struct pg_jvm_options {
    bool keeps_frame_pointers;
    bool is_map_ours; /* it is certain that only `papi profile` told it to write a perf map */
} pg_jvm_options;

/* For a process that maps this libjvm.so. */
pg_jvm_options pg_jvm_options_of(int process, const char *library);

#endif
