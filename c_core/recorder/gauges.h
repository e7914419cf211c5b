/* A region keeps the last value, the minimum and the maximum of a gauge, instead of a sum. */
#ifndef PG_RECORDER_GAUGES_H
#define PG_RECORDER_GAUGES_H

#include "recorder/call_tree.h"

/* Call this after the read that ends a call. */
void pg_update_gauges(const pg_call_tree *tree, pg_node *node);

#endif
