#ifndef INSTRUCTIONS_H
#define INSTRUCTIONS_H

/* Runs exactly `count` instructions, and a fixed few besides. The count is even and positive. */
__attribute__((visibility("default"))) void run_instructions(long count);

/* Whether tests of hardware events must pass here. This is their only reason to skip, so it asks
 * the kernel and not the code under test. With PAPIGEN_TEST_REQUIRE_PMU set, it is always true. */
__attribute__((visibility("default"))) int expects_pmu(void);

/* Whether this user may count in the kernel, and all that runs on a CPU. These too ask the kernel.
 * Only a refusal for want of permission makes them false. */
__attribute__((visibility("default"))) int kernel_domain_is_permitted(void);
__attribute__((visibility("default"))) int whole_cpu_is_permitted(void);

/* Opens the kernel's own task clock for a thread and those that it starts, and gives a descriptor
 * from which to read 8 bytes of nanoseconds, or -1. It is the oracle for papigen's task clock: both
 * run on while a hypervisor takes the CPU away, and CPU time does not. */
__attribute__((visibility("default"))) int open_task_clock(int thread);

#endif
