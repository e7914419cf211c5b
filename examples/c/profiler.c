/* Shows which function takes a program's page faults, and writes the profile for go tool pprof. */
#include <papigen.h>
#include <stdio.h>
#include <stdlib.h>

static papigen_error error;

static void check(int status) {
    if (status != PAPI_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void fill_table(size_t length) {
    volatile size_t *table = malloc(length * sizeof *table);
    for (size_t i = 0; table && i < length; i++) {
        table[i] = i;
    }
    free((void *)table);
}

int main(void) {
    papigen_profiler profiler = 0;
    check(papigen_profiler_create(0, &profiler, &error));
    check(papigen_profiler_add_event(profiler, "perf::PAGE-FAULTS", 10, PAPI_PROFIL_POSIX, &error));
    check(papigen_profiler_start(profiler, &error));
    fill_table(4000000);
    check(papigen_profiler_stop(profiler, &error));

    char *table = NULL;
    check(papigen_profiler_top(profiler, 10, &table, &error));
    fputs(table, stdout);
    papigen_free(table);
    check(papigen_profiler_write_pprof(profiler, "run.pprof", &error));
    check(papigen_profiler_close(profiler, &error));
    return 0;
}
