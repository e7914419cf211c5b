/* Giving native frames the names of their functions and source lines. */
#ifndef PG_PROFILE_NAMES_H
#define PG_PROFILE_NAMES_H

#include "profile/origins.h"
#include "profile/places.h"

/* Adds the samples to `to` with their names and their inlined callers. What cannot
 * be named stays as it is, with a warning where there is a cure. */
int pg_profile_name(pg_profile *to, const pg_profile *sampled, pg_origins *origins,
                    const char *call, papigen_error *error);

/* For a language whose run time knows its own functions better than its files do. Given an address
 * in this process, it calls pg_place_add for each function there, the innermost first, and gives
 * the address at which the last begins. Or it gives 0. */
typedef uintptr_t (*pg_code_namer)(uintptr_t address, pg_place *place);
void pg_set_code_namer(pg_code_namer namer);
bool pg_has_code_namer(void);

#endif
