#include "libpapi/own_sets.h"

#include "base/lock.h"
#include "libpapi/components.h"
#include "libpapi/openings.h"
#include "libpapi/sde.h"

#include <stdlib.h>
#include <string.h>

/* Creating a set may move libpapi's table of sets, while other threads read through it with no
 * lock. So the table gets its full size before the first set, and never grows again. */
enum { MOST_SETS = 4096 };
static size_t set_count;

/* A set that could not stop, for lack of its counters, and keeps this thread from starting any. */
static _Thread_local int stuck = PAPI_NULL;

static int grow_table(void) {
    static int numbers[MOST_SETS];
    static bool is_grown;
    size_t count = 0;
    int status = PAPI_OK;
    while (!is_grown && count < MOST_SETS && status == PAPI_OK) {
        numbers[count] = PAPI_NULL;
        status = pg_papi.PAPI_create_eventset(&numbers[count]);
        count += status == PAPI_OK;
    }
    while (count > 0) {
        pg_papi.PAPI_destroy_eventset(&numbers[--count]);
    }
    is_grown = status == PAPI_OK;
    return status;
}

static void free_stuck(void) {
    if (stuck != PAPI_NULL) {
        int number = stuck;
        stuck = PAPI_NULL;
        pg_own_set_destroy(number, true);
    }
}

static void forget_stuck(void) {
    stuck = PAPI_NULL;
}

int pg_own_set_create(int *number, const char *call, papigen_error *error) {
    static pg_hooks hooks = {.level = PG_LIBPAPI, .after_fork = forget_stuck};
    if (set_count == MOST_SETS) {
        return pg_fail(error, PAPI_ECOUNT, call, "Close some, or count on fewer threads.",
                       "%d sets that libpapi counts are open, which is the most", MOST_SETS);
    }
    pg_hooks_add(&hooks);
    free_stuck();
    *number = PAPI_NULL;
    int status = grow_table();
    status = status == PAPI_OK ? pg_papi.PAPI_create_eventset(number) : status;
    set_count += status == PAPI_OK;
    return pg_check_status(status, call, error);
}

void pg_own_set_destroy(int number, bool is_running) {
    if (is_running && pg_own_set_stop(number, NULL) == PAPI_ESYS) {
        pg_openings_revive();
        if (pg_own_set_stop(number, NULL) != PAPI_OK) {
            stuck = number;
            return;
        }
    }
    pg_papi.PAPI_cleanup_eventset(number);
    pg_papi.PAPI_destroy_eventset(&number);
    set_count--;
}

/* A set takes the component's default domain as it is assigned. Setting the domain afterwards
 * would fail on a machine with no hardware counters. */
static int assign(int number, int component, int domain) {
    int usual = pg_component(component)->default_domain;
    int status = domain != usual ? pg_papi.PAPI_set_cmp_domain(domain, component) : PAPI_OK;
    if (status == PAPI_OK) {
        status = pg_papi.PAPI_assign_eventset_component(number, component);
    }
    if (domain != usual) {
        pg_papi.PAPI_set_cmp_domain(usual, component);
    }
    return status;
}

int pg_own_set_configure(int number, const pg_set_options *options, const char **option) {
    const pg_component_facts *info = pg_component(options->component);
    int granularity = options->granularity;
    *option = "the domain";
    int status = assign(number, options->component, options->domain);
    if (status == PAPI_OK && (granularity != info->default_granularity ||
                              (info->is_cpu && granularity != PAPI_GRN_THR))) {
        *option = "that granularity";
        PAPI_option_t value = {.granularity = {.eventset = number, .granularity = granularity}};
        status = pg_papi.PAPI_set_opt(PAPI_GRANUL, &value);
    }
    if (status == PAPI_OK && options->cpu >= 0) {
        *option = "attaching to a CPU";
        PAPI_option_t value = {.cpu = {.eventset = number, .cpu_num = (unsigned)options->cpu}};
        status = pg_papi.PAPI_set_opt(PAPI_CPU_ATTACH, &value);
    }
    if (status == PAPI_OK && options->inherit) {
        *option = "inheritance";
        PAPI_option_t value = {.inherit = {.eventset = number, .inherit = PAPI_INHERIT_ALL}};
        status = pg_papi.PAPI_set_opt(PAPI_INHERIT, &value);
    }
    if (status == PAPI_OK && options->attach) {
        *option = "attaching to a thread";
        status = pg_papi.PAPI_attach(number, (unsigned long)options->attach);
    }
    if (status == PAPI_OK && options->multiplex) {
        *option = "multiplexing";
        /* libpapi's own multiplexing runs on a signal handler that is unsafe in Go and Java. */
        status = info->multiplexes ? pg_papi.PAPI_multiplex_init() : PAPI_ENOSUPP;
        status = status == PAPI_OK ? pg_papi.PAPI_set_multiplex(number) : status;
    }
    return status;
}

int pg_own_set_add(int number, int code) {
    return pg_papi.PAPI_add_event(number, code);
}

static int zero_with(int (*call)(int), int number) {
    pg_sde_is_zeroing = true;
    int status = call(number);
    pg_sde_is_zeroing = false;
    return status;
}

int pg_own_set_start(int number) {
    free_stuck();
    return zero_with(pg_papi.PAPI_start, number);
}

int pg_own_set_reset(int number) {
    return zero_with(pg_papi.PAPI_reset, number);
}

int pg_own_set_write(int number, int component, const int64_t *values, size_t count) {
    /* libpapi reads one value for each of the component's counters. */
    size_t room = count + (size_t)pg_component(component)->counter_count;
    long long *padded = calloc(room, sizeof *padded);
    if (!padded) {
        return PAPI_ENOMEM;
    }
    memcpy(padded, values, count * sizeof *padded);
    int status = pg_papi.PAPI_write(number, padded);
    free(padded);
    return status;
}
