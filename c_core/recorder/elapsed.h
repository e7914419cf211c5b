/* Gives a recorder's rows their times, and works out from its threads' timelines how long each
 * region was open on any of them. The functions need the lock. */
#ifndef PG_RECORDER_ELAPSED_H
#define PG_RECORDER_ELAPSED_H

#include "recorder/call_tree.h"

/* Gives a row's times. Its share of the elapsed time is all the time that it was open, for now. */
pg_row_times pg_node_times(const pg_call_tree *tree, const pg_node *node, int64_t wall_ns);
/* Once the report has the rows of all these trees, takes out of their shares what overlaps. */
void pg_share_elapsed_time(pg_report *report, const pg_call_tree *trees);

#endif
