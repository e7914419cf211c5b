/* The overflow signal. libpapi's handler runs inside one of ours, which makes it safe. */
#ifndef PG_SAMPLER_OVERFLOW_H
#define PG_SAMPLER_OVERFLOW_H

#include "sampler/pacer.h"
#include "sampler/setup.h"

/* Whether a thread's signals reach libpapi. It lasts as long as its thread. */
typedef struct pg_signal_gate pg_signal_gate;

/* All of these need the lock. Sampling goes: hold, PAPI_sprofil, install, PAPI_start, open, and
 * later close, PAPI_stop, clean-up, release. */

/* Notes what the signal did before, unless another thread holds it already. */
void pg_signal_hold(int signal);
/* Puts our handler in the place of the one that PAPI_sprofil installed. */
int pg_signal_install(const char *call, papigen_error *error);
/* Lets this thread's signals through. It may open the pacer, which must then last until the gate
 * has closed, and stop before the release. */
pg_signal_gate *pg_signal_open(const pg_sampling_setup *setup, pg_pacer *pacer);
/* From any thread. Once it returns, the gate's thread is not in libpapi's handler. */
void pg_signal_close(pg_signal_gate *gate);
/* Before this thread's PAPI_stop: whether signals came so late that samples may be missing. */
bool pg_signal_was_held_up(void);
/* The last holder's release restores what the signal did before. */
void pg_signal_release(void);

/* In a forked child: closes the one gate that is left, and releases every hold. */
void pg_signal_after_fork(void);

#endif
