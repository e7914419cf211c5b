#define _GNU_SOURCE
#include "events/simulated.h"

#include "events/spelling.h"

#define FETCHES [PG_FETCHES] = 1
#define ACCESSES [PG_DATA_LOADS] = 1, [PG_DATA_STORES] = 1
#define L1_DATA_MISSES(weight) [PG_L1_LOAD_MISSES] = (weight), [PG_L1_STORE_MISSES] = (weight)
#define LL_DATA_MISSES(weight) [PG_LL_LOAD_MISSES] = (weight), [PG_LL_STORE_MISSES] = (weight)
#define L1_MISSES(weight) [PG_L1_FETCH_MISSES] = (weight), L1_DATA_MISSES(weight)
#define LL_MISSES(weight) [PG_LL_FETCH_MISSES] = (weight), LL_DATA_MISSES(weight)
#define BRANCH_MISSES(weight) [PG_CONDITIONAL_MISSES] = (weight), [PG_INDIRECT_MISSES] = (weight)

/* The model has two levels of cache, and PAPI's level 3 stands for the last. No event counts all
 * branches, because Callgrind does not count direct jumps, calls and returns. */
const pg_simulated_event pg_simulated_events[] = {
    {"PAPI_TOT_CYC",
     {"CYCLES", "CPU-CYCLES"},
     {FETCHES, L1_MISSES(10), LL_MISSES(100), BRANCH_MISSES(10)}},
    {"PAPI_TOT_INS", {"INSTRUCTIONS"}, {FETCHES}},
    {"PAPI_LD_INS", {0}, {[PG_DATA_LOADS] = 1}},
    {"PAPI_SR_INS", {0}, {[PG_DATA_STORES] = 1}},
    {"PAPI_LST_INS", {0}, {ACCESSES}},
    {"PAPI_BR_CN", {0}, {[PG_CONDITIONALS] = 1}},
    {"PAPI_BR_MSP", {0}, {[PG_CONDITIONAL_MISSES] = 1}},
    {"PAPI_BR_PRC", {0}, {[PG_CONDITIONALS] = 1, [PG_CONDITIONAL_MISSES] = -1}},
    {NULL, {"BRANCH-MISSES"}, {BRANCH_MISSES(1)}},
    {"PAPI_L1_DCR", {"L1-DCACHE-LOADS"}, {[PG_DATA_LOADS] = 1}},
    {"PAPI_L1_DCW", {"L1-DCACHE-STORES"}, {[PG_DATA_STORES] = 1}},
    {"PAPI_L1_DCA", {0}, {ACCESSES}},
    {"PAPI_L1_ICA", {"L1-ICACHE-LOADS"}, {FETCHES}},
    {"PAPI_L1_TCA", {0}, {FETCHES, ACCESSES}},
    {"PAPI_L1_LDM", {"L1-DCACHE-LOAD-MISSES"}, {[PG_L1_LOAD_MISSES] = 1}},
    {"PAPI_L1_STM", {"L1-DCACHE-STORE-MISSES"}, {[PG_L1_STORE_MISSES] = 1}},
    {"PAPI_L1_DCM", {0}, {L1_DATA_MISSES(1)}},
    {"PAPI_L1_ICM", {"L1-ICACHE-LOAD-MISSES"}, {[PG_L1_FETCH_MISSES] = 1}},
    {"PAPI_L1_TCM", {0}, {L1_MISSES(1)}},
    {"PAPI_L1_DCH", {0}, {ACCESSES, L1_DATA_MISSES(-1)}},
    {"PAPI_L3_DCR", {"LLC-LOADS"}, {[PG_L1_LOAD_MISSES] = 1}},
    {"PAPI_L3_DCW", {"LLC-STORES"}, {[PG_L1_STORE_MISSES] = 1}},
    {"PAPI_L3_DCA", {0}, {L1_DATA_MISSES(1)}},
    {"PAPI_L3_ICA", {0}, {[PG_L1_FETCH_MISSES] = 1}},
    {"PAPI_L3_TCA", {"CACHE-REFERENCES"}, {L1_MISSES(1)}},
    {"PAPI_L3_LDM", {"LLC-LOAD-MISSES"}, {[PG_LL_LOAD_MISSES] = 1}},
    {"PAPI_L3_STM", {"LLC-STORE-MISSES"}, {[PG_LL_STORE_MISSES] = 1}},
    {"PAPI_L3_DCM", {0}, {LL_DATA_MISSES(1)}},
    {"PAPI_L3_ICM", {0}, {[PG_LL_FETCH_MISSES] = 1}},
    {"PAPI_L3_TCM", {"CACHE-MISSES"}, {LL_MISSES(1)}},
    {0},
};

static bool has_perf_name(const pg_simulated_event *event, const char *name) {
    size_t length = strcspn(name, ":");
    bool has_it = false;
    for (size_t i = 0; i < 2 && event->perf_names[i]; i++) {
        has_it |= strncmp(event->perf_names[i], name, length) == 0 && !event->perf_names[i][length];
    }
    return has_it &&
           (!name[length] || pg_read_domains(&name[length + 1], &(struct perf_event_attr){0}));
}

const pg_simulated_event *pg_find_simulated(const char *name) {
    for (const pg_simulated_event *each = pg_simulated_events;
         pg_is_simulated() && (each->preset || each->perf_names[0]); each++) {
        if (pg_has_prefix(name, "perf::") ? has_perf_name(each, name + strlen("perf::"))
                                          : each->preset && strcmp(each->preset, name) == 0) {
            return each;
        }
    }
    return NULL;
}

void pg_describe_simulated(const pg_simulated_event *event, pg_text *text) {
    static const char *const names[PG_SIMULATED_COUNTS] = {
        "Ir", "Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw", "Bc", "Bcm", "Bi", "Bim"};
    const char *before = "simulated as ";
    for (size_t i = 0; i < PG_SIMULATED_COUNTS; i++) {
        if (event->weights[i]) {
            pg_text_add(text, event->weights[i] < 0 ? " - " : before);
            if (event->weights[i] > 1) {
                pg_text_printf(text, "%d ", event->weights[i]);
            }
            pg_text_add(text, names[i]);
            before = " + ";
        }
    }
}

int pg_fail_unsimulated(const char *event, const char *call, papigen_error *error) {
    if (strcmp(event, "PAPI_BR_INS") == 0 || strcasestr(event, "BRANCHES") ||
        strcasestr(event, "BRANCH-INSTRUCTIONS")) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, event,
                             "Count PAPI_BR_CN, the conditional branches.",
                             "the simulator does not count direct jumps, calls and returns");
    }
    if (pg_has_prefix(event, "PAPI_L2_")) {
        return pg_fail_event(
            error, PAPI_ENOEVNT, call, event,
            "Count the PAPI_L1_ events, or the PAPI_L3_ events for the last level.",
            "the simulator has only a first and a last level of cache");
    }
    return pg_fail_event(
        error, PAPI_ENOEVNT, call, event,
        "`papi simulate -- papi events` lists what it gives. Count others in a run of their own.",
        "the simulator does not give it, and a real counter or clock would measure the simulator");
}
