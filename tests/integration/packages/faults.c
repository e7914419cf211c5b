/* Prints the page faults counted while touching 1,000 fresh pages. */
#define _GNU_SOURCE
#include <papigen.h>

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

int main(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = 1000 * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return fail("out of memory");
    madvise(memory, size, MADV_NOHUGEPAGE);

    papigen_error error;
    papigen_set set;
    int64_t faults;
    if (papigen_create_eventset(&set, &error) ||
        papigen_add_event(set, "perf::PAGE-FAULTS", &error) || papigen_start(set, &error))
        return fail(error.message);
    for (size_t at = 0; at < size; at += page)
        ((volatile char *)memory)[at] = 1;
    if (papigen_stop(set, &faults, 1, &error))
        return fail(error.message);
    printf("%" PRId64 "\n", faults);
    return 0;
}
