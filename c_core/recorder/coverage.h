/* Finds the work that a recorder did not count: what other threads did outside their regions.
 * All work of the thread that began the recording is taken as counted, because the program chose
 * what to put in that thread's regions. The functions need the lock. */
#ifndef PG_RECORDER_COVERAGE_H
#define PG_RECORDER_COVERAGE_H

#include "recorder/call_tree.h"

void pg_coverage_begin(pg_recorder *recorder);
/* Call these two on the tree's own thread. */
void pg_coverage_add_thread(pg_call_tree *tree);
void pg_coverage_end_thread(pg_call_tree *tree);
/* For a tree whose calls have been added to those of other ended threads. */
void pg_coverage_join(pg_call_tree *ended, const pg_call_tree *tree);
/* Fills in when the recording ends, its CPU time, and how much of that was not counted. */
void pg_coverage_find(pg_recorder *recorder, int64_t numbers[PG_RECORDING_NUMBERS]);

#endif
