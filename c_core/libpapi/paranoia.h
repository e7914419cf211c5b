/* Makes libpapi go by what the kernel permits. It needs the lock. */
#ifndef PG_LIBPAPI_PARANOIA_H
#define PG_LIBPAPI_PARANOIA_H

/* Once, before libpapi is initialised. */
void pg_paranoia_prepare(void);

#endif
