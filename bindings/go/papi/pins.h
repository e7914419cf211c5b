/* Tracks why a goroutine is pinned to its OS thread: a running set, an open region and so on.
 *
 * While a thread has any pin, the binding holds one runtime.LockOSThread on its goroutine. No other
 * goroutine then runs there, so the pins can be kept in thread-local storage. A pin is a kind,
 * which the generator numbers, and the handle that it concerns. */
#ifndef GO_PINS_H
#define GO_PINS_H

#include <stdbool.h>
#include <stdint.h>

#define GO_NO_HANDLE UINT64_MAX
#define GO_ANY_HANDLE 0

/* How many threads are locked, among those that got their first pin after `go_untallied_threads`
 * others. A program with few threads then shares no counter between them. */
extern int32_t go_held_threads, go_untallied_threads;

bool go_has_pin(uint64_t handle);

/* Tells whether the locked threads have lately used most of the process's CPU time. */
bool go_holders_are_running(void);

/* Pins this thread once more, or gives false when out of memory. Call it before counting
 * starts, so that its cost is not counted and a close on another thread always finds the pin. */
bool go_pin(int kind, uint64_t handle);

/* Takes back one go_pin of this thread. */
void go_unpin_once(int kind, uint64_t handle);

/* Ends a pin, however often it was made. A handle's pin may be on another thread. */
void go_unpin(int kind, uint64_t handle);

/* Ends a pin on every thread. Their goroutines are unlocked at their next go_spare_locks. */
void go_unpin_everywhere(int kind, uint64_t handle);

/* Gives how many times Go must now unlock the thread, after locking it `taken` times for this
 * call. */
int go_spare_locks(int taken);

#endif
