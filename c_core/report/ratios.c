/* The usual ratios, and the events that each needs. */
#include "report/report.h"

#include <math.h>
#include <strings.h>

enum { MOST_SPELLINGS = 6 };
typedef const char *const spellings[MOST_SPELLINGS];

/* The first spelling that a report has is used. An event with a qualifier matches none. */
static const struct {
    const char *name;
    spellings numerator, denominator;
} known[] = {
    {"ipc",
     {"PAPI_TOT_INS", "perf::INSTRUCTIONS", "perf::PERF_COUNT_HW_INSTRUCTIONS"},
     {"PAPI_TOT_CYC", "perf::CYCLES", "perf::CPU-CYCLES", "perf::PERF_COUNT_HW_CPU_CYCLES"}},
    {"branch_mispredict_rate",
     {"PAPI_BR_MSP", "perf::BRANCH-MISSES", "perf::PERF_COUNT_HW_BRANCH_MISSES"},
     {"PAPI_BR_CN", "PAPI_BR_INS", "perf::BRANCHES", "perf::BRANCH-INSTRUCTIONS",
      "perf::PERF_COUNT_HW_BRANCH_INSTRUCTIONS"}},
    {"cache_miss_rate",
     {"perf::CACHE-MISSES", "perf::PERF_COUNT_HW_CACHE_MISSES"},
     {"perf::CACHE-REFERENCES", "perf::PERF_COUNT_HW_CACHE_REFERENCES"}},
    {"l1_miss_rate", {"PAPI_L1_TCM"}, {"PAPI_L1_TCA"}},
    {"l1_data_miss_rate", {"PAPI_L1_DCM"}, {"PAPI_L1_DCA", "PAPI_LST_INS"}},
    {"l1_load_miss_rate", {"perf::L1-DCACHE-LOAD-MISSES"}, {"perf::L1-DCACHE-LOADS"}},
    {"l2_miss_rate", {"PAPI_L2_TCM"}, {"PAPI_L2_TCA"}},
    {"l2_data_miss_rate", {"PAPI_L2_DCM"}, {"PAPI_L2_DCA"}},
    {"l3_miss_rate", {"PAPI_L3_TCM"}, {"PAPI_L3_TCA"}},
    {"l3_data_miss_rate", {"PAPI_L3_DCM"}, {"PAPI_L3_DCA"}},
    {"llc_load_miss_rate", {"perf::LLC-LOAD-MISSES"}, {"perf::LLC-LOADS"}},
};
_Static_assert(sizeof known / sizeof *known <= PG_MAX_RATIOS, "raise PG_MAX_RATIOS");

/* Gives 0, which is no count's figure, if the report lacks the event. */
static size_t find_figure(const pg_report *report, const char *const *names) {
    for (size_t name = 0; name < MOST_SPELLINGS && names[name]; name++) {
        for (size_t i = 0; i < report->events.count; i++) {
            if (strcasecmp(report->events.items[i], names[name]) == 0) {
                return PG_FIRST_COUNT + i;
            }
        }
    }
    return 0;
}

void pg_report_find_ratios(pg_report *report) {
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        pg_ratio ratio = {known[i].name, find_figure(report, known[i].numerator),
                          find_figure(report, known[i].denominator)};
        if (ratio.numerator && ratio.denominator) {
            report->ratios[report->ratio_count++] = ratio;
        }
    }
}

double pg_ratio_of(const pg_ratio *ratio, const int64_t *figures) {
    int64_t denominator = figures[ratio->denominator];
    return denominator ? (double)figures[ratio->numerator] / (double)denominator : NAN;
}
