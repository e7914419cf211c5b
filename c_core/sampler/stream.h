/* Starting and stopping a stream, and tallying its runs. All of it needs the lock. */
#ifndef PG_SAMPLER_STREAM_H
#define PG_SAMPLER_STREAM_H

#include "sampler/taps.h"

/* Opens it if need be, for the calling thread unless the set-up has a process. Gives 0, or an errno
 * for pg_stream_fail, and it is then closed. */
int pg_stream_start(pg_stream *stream);
/* On any thread. */
void pg_stream_stop(pg_stream *stream);
/* After a stop: whether the stream would serve the next run as well as a new one, and the process
 * can spare what it takes meanwhile. */
bool pg_stream_may_stay_open(const pg_stream *stream);
/* Open or not, running or not. A forked child must leave its parent's sampling alone. */
void pg_stream_close(pg_stream *stream, bool is_inherited);

#endif
