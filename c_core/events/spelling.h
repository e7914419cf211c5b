/* The text of event names, apart from what they mean. */
#ifndef PG_EVENTS_SPELLING_H
#define PG_EVENTS_SPELLING_H

#include "base/errors.h"
#include "base/text.h"

#include <linux/perf_event.h>
#include <string.h>

enum { PG_MAX_EVENT_NAME = 1024 };
/* Room for a name, a prefix and a few qualifiers. */
enum { PG_NAME_SIZE = PG_MAX_EVENT_NAME + 64 };

/* Trims the text, or refuses what no event can be called. */
int pg_trim_name(const char *text, char name[PG_NAME_SIZE], const char *call, papigen_error *error);
/* Whether the name is a number. One that no code can have becomes 0. */
bool pg_parse_code(const char *name, int *code);
/* Whether a CPU event's name asks the kernel for overflow signals. */
bool pg_has_sampling_qualifier(const char *name);
/* Cuts :p, :pp, :ppp or :precise=N out of the name, and gives that level, or else -1. */
int pg_take_precision(char *name);
/* Rewrites a CPU event's name in the case and with the qualifiers that libpapi understands. */
int pg_respell(char name[PG_NAME_SIZE], const char *call, papigen_error *error);
/* Applies qualifiers such as "u=1:k=0". Gives false if there is any other. */
bool pg_read_domains(const char *text, struct perf_event_attr *request);
/* Rewrites a name of the form PMU/TERMS/ likewise. */
void pg_respell_sysfs(char name[PG_NAME_SIZE]);
void pg_upper_case(char *text);
/* Gives the unit masks and qualifiers of `name` the case that they have in `model`. */
void pg_copy_mask_case(char *name, const char *model);
/* The name after any component and PMU. */
const char *pg_without_prefix(const char *name);
/* Whether the native event of that name counts nanoseconds. */
bool pg_is_software_clock(const char *name);

#endif
