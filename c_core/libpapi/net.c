#include "libpapi/net.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

static const char *const columns[] = {"rx:bytes", "rx:packets", "rx:errors",     "rx:dropped",
                                      "rx:fifo",  "rx:frame",   "rx:compressed", "rx:multicast",
                                      "tx:bytes", "tx:packets", "tx:errors",     "tx:dropped",
                                      "tx:fifo",  "tx:colls",   "tx:carrier",    "tx:compressed"};

/* The column that follows the device's name, less its last `lost` letters, or -1. */
static int find_column(const char *name, size_t lost) {
    if (!pg_has_prefix(name, PG_NET_PREFIX)) {
        return -1;
    }
    const char *colon = strchr(name + strlen(PG_NET_PREFIX), ':');
    for (int i = 0; colon && i < (int)(sizeof columns / sizeof *columns); i++) {
        size_t length = strlen(columns[i]) - lost;
        if (strncasecmp(colon + 1, columns[i], length) == 0 && !colon[1 + length]) {
            return i;
        }
    }
    return -1;
}

int pg_net_column(const char *name) {
    return find_column(name, 0);
}

const char *pg_net_lost_letter(const char *name) {
    int column = find_column(name, 1);
    return column < 0 ? "" : strchr(columns[column], '\0') - 1;
}
