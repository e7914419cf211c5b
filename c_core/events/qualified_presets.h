/* Presets of other components than the CPU's, as in PAPI_CUDA_FP_OPS:device=1. libpapi has one code
 * for all qualifiers, which means those last looked up. It needs the lock. */
#ifndef PG_EVENTS_QUALIFIED_PRESETS_H
#define PG_EVENTS_QUALIFIED_PRESETS_H

#include "events/events.h"

/* `name` is that of `preset`, then a colon and qualifiers. Gives NULL if it does not take them. */
const pg_event *pg_qualify_preset(const pg_event *preset, const char *name);

#endif
