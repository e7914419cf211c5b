/* The counts and levels that a program publishes. */
#ifndef PG_LIBPAPI_PUBLISHING_H
#define PG_LIBPAPI_PUBLISHING_H

/* Under the lock, once libpapi is loaded: gives libsde those that were published before that. */
void pg_publish_waiting(void);

#endif
