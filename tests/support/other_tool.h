/* Another PAPI tool in the process, which calls the loaded libpapi directly. */
#ifndef OTHER_TOOL_H
#define OTHER_TOOL_H

/* Whether libpapi has the sde component, and libsde lies beside it. */
int other_tool_has_sde(void);
/* Starts counting an event on this thread, and gives libpapi's status. */
int other_tool_start(const char *event);
/* On the same thread: gives the count, or libpapi's status if that fails. */
long long other_tool_stop(void);

#endif
