/* Takes each page fault under another chain of a hundred calls, until the profiler is full. */
#define _GNU_SOURCE
#include <papigen.h>
#include <stdio.h>
#include <sys/mman.h>

enum { RUNS = 32, FAULTS = 500, DEPTH = 100 };

static uint32_t state = 1;
static volatile char *page;

__attribute__((noinline)) static int wander(int depth) {
    state = state * 1103515245 + 12345;
    if (depth == 0) {
        *page = 1;
        return madvise((void *)page, 1, MADV_DONTNEED);
    }
    if (state >> 31) {
        return wander(depth - 1);
    }
    return -wander(depth - 1);
}

int main(void) {
    papigen_profiler profiler = 0;
    char *table = NULL;
    page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int failure = papigen_profiler_create(0, &profiler, NULL) ||
                  papigen_profiler_add_event(profiler, "page-faults", 1, 0, NULL);
    for (int run = 0; run < RUNS && !failure; run++) {
        failure = papigen_profiler_start(profiler, NULL);
        for (int fault = 0; fault < FAULTS && !failure; fault++) {
            failure = wander(DEPTH);
        }
        failure = failure || papigen_profiler_stop(profiler, NULL);
    }
    if (failure || papigen_profiler_top(profiler, 1, &table, NULL)) {
        return 1;
    }
    fputs(table, stdout);
    papigen_free(table);
    return 0;
}
