/* Opens a plan's groups for each thread of a process. docs/scope.md explains the method. */
#ifndef PG_COUNTING_KERNEL_PROCESS_H
#define PG_COUNTING_KERNEL_PROCESS_H

#include "counting/kernel_open.h"

int pg_open_process(pg_opening *opening, const char *call, papigen_error *error);

#endif
