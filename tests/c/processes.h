/* A set of faults and a clock that counts a whole process. */
#ifndef PROCESSES_H
#define PROCESSES_H

#include "harness.h"

static inline papigen_set process_set(int64_t pid) {
    papigen_set set = SET(FAULTS, CLOCK);
    OK(papigen_attach_process(set, pid, &error));
    return set;
}

static inline int64_t faults_at_stop(papigen_set set) {
    int64_t values[2];
    OK(papigen_stop(set, values, 2, &error));
    return values[0];
}

#endif
