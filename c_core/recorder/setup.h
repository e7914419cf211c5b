/* Gives a new recorder its events and metrics. It needs the lock. */
#ifndef PG_RECORDER_SETUP_H
#define PG_RECORDER_SETUP_H

#include "recorder/recorder.h"

int pg_recorder_choose(pg_recorder *recorder, const char *const *events, size_t count,
                       bool skip_unavailable, const char *call, papigen_error *error);

#endif
