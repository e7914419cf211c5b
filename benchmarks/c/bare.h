/* The system calls behind a read, a start and a stop, with nothing around them. */
#ifndef BARE_H
#define BARE_H

#include "../../c_core/base/system_calls.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ioctl.h>

/* Each takes a group's leader, and gives 0 on success. */

PG_QUICK int bare_read(int leader) {
    uint64_t reading[5]; /* the size, two times and two counts */
    return pg_system_call(SYS_read, leader, (long)reading, sizeof reading) != sizeof reading;
}

PG_QUICK int bare_start(int leader) {
    return (int)pg_system_call(SYS_ioctl, leader, PERF_EVENT_IOC_ENABLE, 0);
}

PG_QUICK int bare_stop(int leader) {
    return pg_system_call(SYS_ioctl, leader, PERF_EVENT_IOC_DISABLE, 0) || bare_read(leader);
}

#endif
