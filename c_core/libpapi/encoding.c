#include "libpapi/encoding.h"

#include "libpapi/loader.h"

/* The binary layout of libpfm 4's pfm_perf_encode_arg_t, and the values of its constants. */
typedef struct encode_arguments {
    struct perf_event_attr *request;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
} encode_arguments;
enum { KERNEL_AND_USER = 0x1 | 0x8, PERF_EVENTS_EXTENDED = 2 };

typedef int (*encoder)(const char *name, int levels, int system, encode_arguments *arguments);

static encoder find_encoder(void) {
    static pg_function found;
    found = found ? found : pg_find_function(pg_library(), "pfm_get_os_event_encoding");
    return (encoder)found;
}

bool pg_can_encode(void) {
    return find_encoder() != NULL;
}

bool pg_encode(const char *name, pg_encoding *encoding) {
    /* libpfm may have been built with a longer request than this kernel header has. With no size
     * it fills only the first 64 bytes. */
    struct perf_event_attr room[4] = {{.size = sizeof *room}};
    encode_arguments arguments = {.request = room, .size = sizeof arguments, .cpu = -1};
    if (!pg_can_encode() ||
        find_encoder()(name, KERNEL_AND_USER, PERF_EVENTS_EXTENDED, &arguments) != 0) {
        return false;
    }
    *encoding = (pg_encoding){room[0], arguments.cpu};
    return true;
}
