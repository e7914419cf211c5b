/* The names of the net component's events, such as net:::lo:rx:bytes. */
#ifndef PG_LIBPAPI_NET_H
#define PG_LIBPAPI_NET_H

#define PG_NET_PREFIX "net:::"

/* The event's column among the numbers of /proc/net/dev, or -1 if it is no such event. */
int pg_net_column(const char *name);
/* From 7.2, libpapi leaves the last letter off these names. Gives that letter, or else "". */
const char *pg_net_lost_letter(const char *name);

#endif
