/* The CPU's PMUs, as the kernel describes them. All of it needs the lock. */
#ifndef PG_EVENTS_PMUS_H
#define PG_EVENTS_PMUS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The PMU of one kind of core. An x86 CPU with one kind has none of these. */
typedef struct pg_core_kind {
    char name[64];
    char cpus[256]; /* as in "0-7,16" */
    uint32_t type;
    bool lists_events;
    uint64_t common_events; /* on Arm, a bit for each of the architecture's first 64 that it has */
} pg_core_kind;

enum { PG_MAX_CORE_KINDS = 8 };
const pg_core_kind *pg_core_kinds(size_t *count);
bool pg_cpu_is_hybrid(void);
bool pg_core_kind_has_cpu(const pg_core_kind *kind, int cpu);

/* Whether the request needs one of a core's counters. */
bool pg_is_core_event(const struct perf_event_attr *request);
/* Whether it means the same on each kind of core: the kernel translates it, or it is one of Arm's
 * common events on big.LITTLE. */
bool pg_is_generic_event(const struct perf_event_attr *request);
/* Whether the kernel lets a generic event name its kind of core. The CPU must be hybrid. */
bool pg_can_choose_kind(void);
/* Makes a generic request one for that kind of core. */
void pg_aim_at_kind(struct perf_event_attr *request, const pg_core_kind *kind);
/* Aims a generic request that only one kind of core has at that kind. */
void pg_aim_if_of_one_kind(struct perf_event_attr *request);
/* Whether it is a raw number on big.LITTLE that may mean something else on each kind of core. */
bool pg_is_ambiguous(const struct perf_event_attr *request);
/* On a hybrid CPU, the only kind of core on which it counts. Otherwise NULL. */
const pg_core_kind *pg_only_kind(const struct perf_event_attr *request);
/* Whether the PMU is known to lack an event that the kernel might still accept, and count as 0. */
bool pg_pmu_lacks(const struct perf_event_attr *request);

/* Arm's BR_RETIRED and BR_MIS_PRED_RETIRED, which count completed branches, as x86's events do. */
enum { PG_ARM_BRANCHES = 0x21, PG_ARM_BRANCH_MISSES = 0x22 };
/* Whether it is a generic branch event on Arm. There the kernel's branch-misses includes branches
 * that never complete, and on some kernels and cores its branches are only the taken ones. */
bool pg_is_inexact_branch_event(const struct perf_event_attr *request);
/* For such a request, the number above if every kind of core has it. Otherwise 0. */
unsigned pg_exact_branch_event(const struct perf_event_attr *request);

#endif
