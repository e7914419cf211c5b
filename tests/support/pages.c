/* Work with a known answer: one page fault for each fresh page that is written. */
#define _GNU_SOURCE
#include "pages.h"

#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

/* A sanitizer would fault in shadow pages too. */
__attribute__((no_sanitize("address", "thread"))) int touch_pages(long count) {
    if (count <= 0) {
        return 0;
    }
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = (size_t)count * page_size;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return -1;
    }
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page_size) {
        ((volatile char *)pages)[offset] = 1;
    }
    return munmap(pages, size);
}
