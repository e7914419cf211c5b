/* Adding one profile to another, with each of its frames changed on the way. */
#ifndef PG_PROFILE_REWRITING_H
#define PG_PROFILE_REWRITING_H

#include "profile/profile.h"

typedef struct pg_rewriter {
    /* Pushes the one or more frames that stand for a frame. It is asked once for each. */
    void (*replace)(const void *context, const pg_profile *from, pg_id frame, pg_stack *stack);
    const void *context;
} pg_rewriter;

/* After a failure, `to` has a part of the samples. */
int pg_profile_rewrite(pg_profile *to, const pg_profile *from, const pg_rewriter *rewriter,
                       const char *call, papigen_error *error);
/* The same, with the frames as they are. */
int pg_profile_append(pg_profile *to, const pg_profile *from, const char *call,
                      papigen_error *error);
/* Adds all of `from`, or changes nothing. */
int pg_profile_merge(pg_profile *to, const pg_profile *from, const char *call,
                     papigen_error *error);

/* Pushes a frame whose module is one of another profile's. */
void pg_stack_push_from(pg_stack *stack, const pg_profile *from, pg_frame frame);

#endif
