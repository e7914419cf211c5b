/* Keeps starting quick. When a machine has had no counter open for up to a second, the kernel
 * switches off its hooks for them, and opening the next one then waits several milliseconds. So one
 * counter that never runs stays open while any profiler has events. */
#ifndef PG_SAMPLER_STANDBY_H
#define PG_SAMPLER_STANDBY_H

/* Under the lock, in pairs. If the counter cannot be had, starting is only slower. */
void pg_standby_hold(void);
void pg_standby_release(void);

#endif
