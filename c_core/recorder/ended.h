/* A server may start threads for ever. So only the first threads that end keep call trees of their
 * own, and the rest are added up in one. */
#ifndef PG_RECORDER_ENDED_H
#define PG_RECORDER_ENDED_H

#include "recorder/call_tree.h"

/* Call it with the lock, once the tree's thread has ended. It may free the tree. */
void pg_retire_tree(pg_call_tree *tree);

#endif
