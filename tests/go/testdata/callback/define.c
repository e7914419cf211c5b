#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

typedef long long (*callback)(void *);

long long giveLevel(void *unused);

/* tests/support/sde_events.c is preloaded. */
int define_event(void) {
    int (*define)(callback) = NULL;
    *(void **)&define = dlsym(RTLD_DEFAULT, "sde_events_define_called");
    return define ? define(giveLevel) : -1;
}
