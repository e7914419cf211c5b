/* The event that a name or a code means, found once for each. All of it needs the lock. */
#ifndef PG_EVENTS_EVENTS_H
#define PG_EVENTS_EVENTS_H

#include "base/formula.h"
#include "base/kind.h"
#include "events/pmus.h"
#include "events/simulated.h"
#include "events/spelling.h"
#include "events/sysfs_events.h"
#include "libpapi/encoding.h"
#include "libpapi/sde.h"

enum { PG_MAX_TERMS = 12 };

/* There is one for each name, and it lasts for ever, in forked children too. So compare pointers,
 * and read all but counted_code with no lock. */
typedef struct pg_event {
    const char *name; /* as PAPI spells it */
    int code;         /* the code that users see */
    /* What libpapi is given. It differs for a preset that a generic event
     * stands for, and for an event that happens only in the kernel. */
    int counted_code;
    const char *counted_name;
    int component;
    pg_kind kind;
    /* The event that this is with =instant, =delta or a precision, or NULL. Both have one code. */
    const struct pg_event *variant_of;
    bool has_precision;  /* from :p or :precise=, which only sampling heeds */
    unsigned precision;  /* as the kernel's precise_ip */
    bool may_fall;       /* although it is no level */
    pg_sde_type sde;     /* of a software-defined event */
    bool is_withdrawn;   /* its library has unregistered it, or registered it as another type */
    bool is_float;       /* its 64 bits are a double */
    bool is_kernel_only; /* it would always be 0 in the user domain */
    /* libpapi lists it, but cannot count it as it stands: most often it lacks a unit mask. */
    bool is_incomplete;
    bool is_missing; /* it is a preset that this CPU's table does not define */
    bool is_lacking; /* the PMU is known not to have it, or one of its terms */
    bool is_untyped; /* nothing tells whether it is_float */
    bool is_ours;    /* libpapi does not know it: it is from tracefs, sysfs or the simulator */
    const pg_simulated_event *simulated; /* how the simulator gives it, or NULL */
    /* The core made it from other events. Its counted_code is 0 if libpapi has none for it. */
    bool is_composite;
    const char *short_description, *long_description, *note; /* of a composite */
    papigen_event_info *kept_info;                           /* what those point into, or NULL */
    /* The native events that are counted for it. Where those are not known, the event itself. */
    const struct pg_event *terms[PG_MAX_TERMS];
    size_t term_count;
    const pg_formula *formula;     /* over the terms, or NULL if it is the same as its one term */
    const pg_core_kind *only_kind; /* on a hybrid CPU, where it counts. NULL if anywhere. */
    bool is_encoded;
    bool is_corrected;    /* libpfm's encoding, which libpapi would use, is wrong */
    pg_encoding encoding; /* of counted_name */
    pg_boxes *boxes;      /* for an event of sockets, whose `encoding` is a placeholder. Or NULL. */
} pg_event;

/* Whether one of its terms is an event of sockets. */
bool pg_counts_sockets(const pg_event *event);

/* Gives a lasting copy that its code finds, and perhaps its name too, or NULL. */
const pg_event *pg_event_keep(const pg_event *event, bool is_found_by_name);
/* The same, for one whose kind is settled. It gives any earlier copy of that name. */
const pg_event *pg_event_keep_variant(const pg_event *event);
static inline bool pg_events_are_alike(const pg_event *one, const pg_event *other) {
    return one->kind == other->kind && one->may_fall == other->may_fall;
}
/* Whether two native events are the kernel's same event, in whatever domains. */
bool pg_events_are_aliases(const pg_event *one, const pg_event *other);
/* Whether they are one event, or aliases with the same qualifiers and kind. */
bool pg_events_count_the_same(const pg_event *one, const pg_event *other);
/* The event with exactly this name, or NULL. */
const pg_event *pg_event_named(const char *name);
/* The same, for a tracepoint that libpapi does not know. On failure `why` is an errno. */
const pg_event *pg_event_in_tracefs(const char *name, int *why);
/* The same, for one that is spelled PMU/TERMS/. */
int pg_event_in_sysfs(const char *name, const pg_event **event, const char *call,
                      papigen_error *error);
int pg_event_find_code(int code, const pg_event **event, const char *call, papigen_error *error);

/* libpapi's code for the event just now. It changes when events are enumerated. */
int pg_event_current_code(const pg_event *event);
/* Brings counted_code, sde.zero and is_withdrawn up to date. Building counters does it. */
void pg_event_refresh(const pg_event *event);

/* What libpapi knows of the event, to release with papigen_free, or NULL. */
papigen_event_info *pg_event_info(const pg_event *event);

/* Gives the caller the names of the events, to release with papigen_free. */
int pg_give_names(const pg_event *const *events, size_t count, const char ***names,
                  size_t *names_count, const char *call, papigen_error *error);

#endif
