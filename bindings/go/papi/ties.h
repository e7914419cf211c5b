/* Each thread's ledger of the reasons why its goroutine must stay on it.
 *
 * The binding holds one runtime.LockOSThread on a goroutine while its thread has any tie. Only that
 * goroutine then runs there, and Go ends the thread if the goroutine ends, so the thread stands for
 * the goroutine. A tie is a number from the generator, with the handle that it concerns. */
#ifndef GO_TIES_H
#define GO_TIES_H

#include <stdbool.h>
#include <stdint.h>

#define GO_NO_HANDLE UINT64_MAX

/* Ties this thread once more, or gives false when out of memory. It comes before the call that
 * needs it, so that it is not counted and a close that follows the call cannot miss it. */
bool go_tie(int tie, uint64_t handle);

/* Takes back one go_tie of this thread. */
void go_untie_once(int tie, uint64_t handle);

/* Ends a tie, however often it was made. A handle's tie may be on another thread. */
void go_untie(int tie, uint64_t handle);

/* Ends a tie on every thread. Their goroutines are let go at their next go_spare_locks. */
void go_untie_everywhere(int tie, uint64_t handle);

/* Gives how many times Go must now unlock the thread, after locking it `taken` times for this
 * call. */
int go_spare_locks(int taken);

#endif
