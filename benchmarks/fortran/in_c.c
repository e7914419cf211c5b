/* The loops of driver.f90, as a C program writes them. */
#include <papigen.h>

#include <stdio.h>
#include <stdlib.h>

static void check(int status, const papigen_error *error) {
    if (status != 0) {
        fprintf(stderr, "%s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

void c_reads(papigen_set set, int operations) {
    papigen_error error;
    int64_t values[2];
    for (int i = 0; i < operations; i++) {
        check(papigen_read(set, values, 2, &error), &error);
    }
}

void c_regions(papigen_recorder recorder, int operations) {
    papigen_error error;
    for (int i = 0; i < operations; i++) {
        check(papigen_recorder_begin(recorder, "empty", &error), &error);
        check(papigen_recorder_end(recorder, "empty", &error), &error);
    }
}
