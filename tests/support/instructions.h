#ifndef INSTRUCTIONS_H
#define INSTRUCTIONS_H

/* Runs exactly `count` instructions, and a fixed few besides. The count is even and positive. */
__attribute__((visibility("default"))) void run_instructions(long count);

/* Whether tests of hardware events must pass here. This is their only reason to skip, so it asks
 * the kernel and not the code under test. With PAPIGEN_TEST_REQUIRE_PMU set, it is always true. */
__attribute__((visibility("default"))) int expects_pmu(void);

#endif
