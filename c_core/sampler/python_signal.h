/* Has a thread note its own Python frames at each sample, before it runs another instruction.
 *
 * The kernel sends it SIGURG, which a process ignores by default, so a stray one ends nothing. The
 * handler leaves the frames in a ring, where the collector finds them when it reads the sample. */
#ifndef PG_SAMPLER_PYTHON_SIGNAL_H
#define PG_SAMPLER_PYTHON_SIGNAL_H

#include "profile/profile.h"
#include "sampler/python_frames.h"
#include "sampler/sample.h"

typedef struct pg_python_signal pg_python_signal;

/* These need the core's lock. */

/* For the calling thread. Gives NULL if the program handles the signal itself, or memory is short.
 */
pg_python_signal *pg_python_signal_new(uint64_t runtime, const pg_python_layout *layout);
/* Has this counter of the calling thread send it. Gives false if it cannot. */
bool pg_python_signal_add(pg_python_signal *signal, int descriptor,
                          const struct perf_event_attr *request);
/* Each takes NULL too. It is started on its own thread, and stopped on any. */
void pg_python_signal_start(pg_python_signal *signal);
void pg_python_signal_stop(pg_python_signal *signal);
/* On its own thread: whether the program has come to handle or block it. */
bool pg_python_signal_is_lost(const pg_python_signal *signal);
/* Once it is stopped and its counters are closed, or in a forked child. */
void pg_python_signal_free(pg_python_signal *signal, bool is_inherited);

/* These need the collector's lock. */

/* Whether the handler may yet run for a sample of this time. */
bool pg_python_signal_is_due(const pg_python_signal *signal, int64_t sample_time);
/* The frames at this sample, or NULL. Samples must come in order. The profile gets any warning. */
const pg_python_frames *pg_python_signal_frames(pg_python_signal *signal, const pg_sample *sample,
                                                pg_profile *profile);
void pg_python_signal_warn(pg_profile *profile);

#endif
