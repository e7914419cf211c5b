/* Samples the event that it is given, while a caller works 3:1 in two functions or has a third
 * touch pages. The two are so small that the compiler gives them no frame. */
#include <papigen.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

enum { ROUNDS = 40, STEPS = 2000000, PAGES = 20000, PAGE = 4096 };

static volatile uint64_t value = 2;
static volatile char memory[(size_t)PAGES * PAGE];

__attribute__((noinline)) void heavy(void) {
    uint64_t local = value;
    for (int step = 0; step < 3 * STEPS; step++) {
        local = local * local + 1;
    }
    value = local;
}

__attribute__((noinline)) void light(void) {
    uint64_t local = value;
    for (int step = 0; step < STEPS; step++) {
        local = local * local + 1;
    }
    value = local;
}

__attribute__((noinline)) void toucher(void) {
    for (size_t at = 0; at < sizeof memory; at += PAGE) {
        memory[at] = 1;
    }
}

__attribute__((noinline)) int caller(bool touches) {
    for (int round = 0; !touches && round < ROUNDS; round++) {
        heavy();
        light();
    }
    if (touches) {
        toucher();
    }
    return value == 3;
}

int main(int argc, char **argv) {
    papigen_error error = {0};
    papigen_profiler profiler = 0;
    bool touches = argc > 1 && strcmp(argv[1], "page-faults") == 0;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    if (argc < 2) {
        return caller(false);
    }
    if (papigen_profiler_create(0, &profiler, &error) ||
        papigen_profiler_add_event(profiler, argv[1], touches ? 50 : 250000, 0, &error) ||
        papigen_profiler_start(profiler, &error) || caller(touches) ||
        papigen_profiler_stop(profiler, &error) ||
        papigen_profiler_save(profiler, "run.profile", &error) ||
        papigen_profiler_write_pprof(profiler, "run.pprof", &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return papigen_profiler_close(profiler, &error);
}
