/* How an event's values behave in time, and over threads. */
#ifndef PG_BASE_KIND_H
#define PG_BASE_KIND_H

typedef enum pg_kind {
    PG_THREADS_COUNT,
    PG_PROCESS_COUNT, /* all threads of a process see the same */
    PG_NODE_COUNT,    /* all processes of a host see the same */
    PG_LEVEL,
    PG_FORMULA, /* over counts, and not just a weighted sum of them */
    PG_KINDS
} pg_kind;

static inline const char *pg_kind_name(pg_kind kind) {
    static const char *const names[] = {"thread", "process", "node", "level", "formula"};
    return names[kind];
}

#endif
