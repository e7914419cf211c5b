/* Opens groups for another thread and the threads that it starts, even while it forks. */
#ifndef PG_COUNTING_KERNEL_FOLLOW_H
#define PG_COUNTING_KERNEL_FOLLOW_H

#include "counting/kernel_open.h"

int pg_open_inherited(const pg_opening *opening, const char *call, papigen_error *error);

#endif
