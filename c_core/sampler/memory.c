#define _GNU_SOURCE
#include "sampler/memory.h"

#include <string.h>
#include <sys/uio.h>

bool pg_memory_read(int process, uint64_t address, void *bytes, size_t size) {
    struct iovec to = {bytes, size}, from = {(void *)(uintptr_t)address, size};
    return process_vm_readv(process, &to, 1, &from, 1, 0) == (ssize_t)size;
}

void pg_glimpses_take(int process, pg_glimpse *glimpses, size_t count) {
    enum { AT_ONCE = 32 }; /* few, because a signal handler has little stack */
    struct iovec to[AT_ONCE], from[AT_ONCE];
    for (size_t done = 0; done < count; done += AT_ONCE) {
        size_t batch = count - done < AT_ONCE ? count - done : AT_ONCE;
        for (size_t i = 0; i < batch; i++) {
            pg_glimpse *each = &glimpses[done + i];
            /* The object may be short, and the next page unmapped. */
            size_t in_page = PG_SMALLEST_PAGE - each->address % PG_SMALLEST_PAGE;
            each->size = in_page < sizeof each->bytes ? in_page : sizeof each->bytes;
            to[i] = (struct iovec){each->bytes, each->size};
            from[i] = (struct iovec){(void *)(uintptr_t)each->address, each->size};
        }
        ssize_t left = process_vm_readv(process, to, batch, from, batch, 0);
        for (pg_glimpse *each = glimpses + done; each < glimpses + done + batch; each++) {
            left -= (ssize_t)each->size;
            each->size = left < 0 ? 0 : each->size;
        }
    }
}

bool pg_glimpse_read(int process, const pg_glimpse *glimpse, size_t offset, void *bytes,
                     size_t size) {
    if (offset + size > glimpse->size) {
        return pg_memory_read(process, glimpse->address + offset, bytes, size);
    }
    memcpy(bytes, glimpse->bytes + offset, size);
    return true;
}

void pg_windows_reset(pg_windows *windows, int process) {
    windows->process = process;
    windows->opened = 0;
    windows->has_failed = false;
}

static const unsigned char *look_at(pg_windows *windows, uint64_t address) {
    static const unsigned char zeros[sizeof(uint64_t)];
    uint64_t offset = address % PG_SMALLEST_PAGE, page = address - offset;
    for (size_t i = 0; !windows->has_failed && i < windows->opened && i < PG_WINDOWS; i++) {
        if (windows->addresses[i] == page) {
            return windows->pages[i] + offset;
        }
    }
    size_t oldest = windows->opened++ % PG_WINDOWS;
    windows->addresses[oldest] = page;
    windows->has_failed =
        windows->has_failed ||
        !pg_memory_read(windows->process, page, windows->pages[oldest], PG_SMALLEST_PAGE);
    return windows->has_failed ? zeros : windows->pages[oldest] + offset;
}

uint64_t pg_windows_word(pg_windows *windows, uint64_t address) {
    uint64_t word;
    memcpy(&word, look_at(windows, address - address % sizeof word), sizeof word);
    return word;
}

uint32_t pg_windows_int(pg_windows *windows, uint64_t address) {
    uint32_t number;
    memcpy(&number, look_at(windows, address - address % sizeof number), sizeof number);
    return number;
}

unsigned char pg_windows_byte(pg_windows *windows, uint64_t address) {
    return *look_at(windows, address);
}
