/* Works 3:1 in itself and in a library, then saves the profile and its pprof form. */
#include <papigen.h>
#include <stdio.h>

enum { ROUNDS = 40, STEPS = 2000000 };

uint64_t library_work(uint64_t value, int64_t steps);

__attribute__((noinline)) uint64_t program_work(uint64_t value, int64_t steps) {
    for (int64_t step = 0; step < steps; step++) {
        value = value * value + 1;
    }
    return value;
}

static int work(void) {
    volatile uint64_t value = 2;
    volatile int64_t steps = STEPS;
    for (int round = 0; round < ROUNDS; round++) {
        value = library_work(program_work(value, 3 * steps), steps);
    }
    return 0;
}

int main(void) {
    papigen_error error;
    papigen_profiler profiler = 0;
    char *table = NULL;
    if (papigen_profiler_create(0, &profiler, &error) ||
        papigen_profiler_add_event(profiler, "perf::TASK-CLOCK", 200000, 0, &error) ||
        papigen_profiler_start(profiler, &error) || work() ||
        papigen_profiler_stop(profiler, &error) ||
        papigen_profiler_save(profiler, "run.profile", &error) ||
        papigen_profiler_write_pprof(profiler, "run.pprof", &error) ||
        papigen_profiler_top(profiler, 5, &table, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    fputs(table, stdout);
    papigen_free(table);
    return papigen_profiler_close(profiler, &error);
}
