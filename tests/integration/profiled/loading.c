/* Loads the libraries that it is given while it is sampled, and spends its time inside malloc. */
#include <dlfcn.h>
#include <papigen.h>
#include <stdio.h>
#include <stdlib.h>

static void churn_heap(void) {
    static void *volatile blocks[64];
    static uint32_t state = 1;
    for (int step = 0; step < 3000; step++) {
        state = state * 1103515245 + 12345;
        free(blocks[state >> 26]);
        blocks[state >> 26] = malloc(1100 + (state >> 8) % 4000);
    }
}

static int load(char **paths) {
    for (; *paths; paths++) {
        if (!dlopen(*paths, RTLD_NOW)) {
            fprintf(stderr, "%s\n", dlerror());
            exit(1);
        }
        churn_heap();
    }
    return 0;
}

int main(int argc, char **argv) {
    (void)argc;
    papigen_error error;
    papigen_profiler profiler = 0;
    if (papigen_profiler_create(0, &profiler, &error) ||
        papigen_profiler_add_event(profiler, "perf::TASK-CLOCK", 100000, 0, &error) ||
        papigen_profiler_start(profiler, &error) || load(argv + 1) ||
        papigen_profiler_stop(profiler, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return papigen_profiler_close(profiler, &error);
}
