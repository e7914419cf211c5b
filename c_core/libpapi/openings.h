/* The kernel's counter descriptors that libpapi opens for the core. All of it needs the lock. */
#ifndef PG_LIBPAPI_OPENINGS_H
#define PG_LIBPAPI_OPENINGS_H

/* Once, after loading. From then on they close on exec. */
void pg_openings_watch(void);
/* The errno with which the kernel last refused one, or 0. Asking clears it. */
int pg_openings_take_refusal(void);
/* Asks the kernel for the counters that this thread's descriptors have lost. */
void pg_openings_revive(void);
/* In a forked child: closes those of the parent. */
void pg_openings_close_all(void);

#endif
