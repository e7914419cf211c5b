/* libpapi judges permission by perf_event_paranoid and the user ID. So it ignores CAP_PERFMON, and
 * at 3 or more it switches the CPU's events off even for root. Where the kernel permits more than
 * that, this has libpapi read the level that would permit as much. */
#define _GNU_SOURCE
#include "libpapi/paranoia.h"

#include "base/permissions.h"
#include "libpapi/patches.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pg_function real_fopen;
static char shown_level[] = "0\n";

static FILE *open_with_shown_level(const char *path, const char *mode) {
    return path && strcmp(path, PG_PARANOIA_FILE) == 0
               ? fmemopen(shown_level, strlen(shown_level), "r")
               : ((FILE * (*)(const char *, const char *)) real_fopen)(path, mode);
}

void pg_paranoia_prepare(void) {
    int level = pg_paranoia();
    bool libpapi_restricts = level > (getuid() == 0 ? 2 : 0);
    int permitted = libpapi_restricts ? pg_paranoia_in_effect() : level;
    if (permitted < level && permitted <= 2) {
        shown_level[0] = (char)('0' + permitted);
        pg_patch_apply(PG_PATCH_FOPEN, (pg_function)open_with_shown_level, &real_fopen);
    }
}
