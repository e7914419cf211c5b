/* Opening something for each thread of a process and of its descendants, while threads come and go.
 */
#ifndef PG_BASE_THREADS_H
#define PG_BASE_THREADS_H

#include "base/errors.h"

/* What pg_cover_process does with each thread. */
typedef struct pg_opener {
    /* Opens and enables what the thread's later threads and children are to inherit. Gives 0 or an
     * errno: ESRCH if the thread has ended, and EAGAIN to begin again with all threads. */
    int (*open)(void *context, int thread);
    /* Closes all that `open` has opened. */
    void (*close_all)(void *context);
    void *context;
    /* It may be NULL, which makes each new beginning slower. It closes what is open for the threads
     * that have run since, writes the IDs of the others to `kept`, and gives their number. */
    size_t (*keep_idle)(void *context, int *kept);
} pg_opener;

/* Calls `open` so that each thread is covered just once, be it by inheritance. Gives 0, or an errno
 * for pg_fail_cover. The caller closes what is open, also after a failure. */
int pg_cover_process(int process, const pg_opener *opener);
/* Explains an errno that concerns the process or its threads. Gives 0 for any other. */
int pg_fail_cover(int process, int why, const char *call, papigen_error *error);

#endif
