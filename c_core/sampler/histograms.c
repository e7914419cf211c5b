/* The buffers are address space until a sample lands in them, so large modules cost little. A fault
 * on one is counted only if the event does not pause for a sample, and then as libpapi's. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sampler/histograms.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES_AT_ONCE = 512 };
#define PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t bytes) {
    return (bytes + page_size() - 1) / page_size();
}

/* Where the first bucket starts: aligned within the file, so that runs agree, and before the code,
 * because libpapi misses a sample at a region's very first address. It may wrap below zero. */
static uint64_t first_address(const pg_module *module, uint64_t bucket_bytes) {
    return (module->start - 1) & ~(bucket_bytes - 1);
}

static int lay_out(pg_histograms *histograms, const pg_sampling_setup *setup, const char *call,
                   papigen_error *error) {
    size_t module_count = histograms->modules.count;
    for (size_t i = 0; i < setup->count * module_count; i++) {
        const pg_module *module = &histograms->modules.items[i % module_count];
        uint64_t first = first_address(module, setup->bucket_bytes);
        uint64_t buckets = (module->start + module->size - 1 - first) / setup->bucket_bytes + 1;
        if (buckets > UINT_MAX / sizeof(uint64_t)) {
            return pg_fail(error, PAPI_EINVAL, call, "Let a bucket cover more bytes of code.",
                           "the histogram for %.300s would exceed libpapi's 4 GiB", module->path);
        }
        histograms->regions[i] = (pg_sampled_range){
            .bytes = (unsigned)(buckets * sizeof(uint64_t)),
            .first_address = (void *)(uintptr_t)(module->bias + first),
            .scale = pg_sampling_scale(setup),
        };
        histograms->memory_size += whole_pages(histograms->regions[i].bytes) * page_size();
    }
    return PAPI_OK;
}

int pg_histograms_create(pg_histograms *histograms, const pg_sampling_setup *setup,
                         const char *call, papigen_error *error) {
    *histograms = (pg_histograms){0};
    int status = pg_modules_list(&histograms->modules, call, error);
    size_t count = setup->count * histograms->modules.count;
    if (status != PAPI_OK || count == 0) {
        return status;
    }
    histograms->regions = calloc(count, sizeof *histograms->regions);
    if (!histograms->regions) {
        return pg_fail_memory(error, call);
    }
    status = lay_out(histograms, setup, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    char *memory = mmap(NULL, histograms->memory_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        return pg_fail(error, PAPI_ENOMEM, call, "Let a bucket cover more bytes of code.",
                       "the histograms need %zu bytes of address space", histograms->memory_size);
    }
    madvise(memory, histograms->memory_size, MADV_NOHUGEPAGE);
    histograms->memory = memory;
    for (size_t i = 0; i < count; i++) {
        histograms->regions[i].buckets = memory;
        memory += whole_pages(histograms->regions[i].bytes) * page_size();
    }
    return PAPI_OK;
}

void pg_histograms_free(pg_histograms *histograms) {
    if (histograms->memory) {
        munmap(histograms->memory, histograms->memory_size);
    }
    free(histograms->regions);
    pg_modules_free(&histograms->modules);
    *histograms = (pg_histograms){0};
}

typedef struct collector {
    pg_profile profile;
    int page_map; /* or -1, and then every page is read */
    uint64_t bucket_bytes;
    size_t series;
    const char *call;
    papigen_error *error;
} collector;

static int collect_page(collector *to, const pg_sampled_range *region, const pg_module *module,
                        size_t page) {
    const uint64_t *buckets = region->buckets;
    size_t per_page = page_size() / sizeof *buckets;
    uint64_t first = first_address(module, to->bucket_bytes);
    int status = PAPI_OK;
    for (size_t i = page * per_page; status == PAPI_OK && i < (page + 1) * per_page; i++) {
        if (buckets[i] == 0) {
            continue;
        }
        pg_bucket bucket = {.series = to->series,
                            .address = i ? first + i * to->bucket_bytes : module->start,
                            .samples = (int64_t)buckets[i]};
        status = pg_profile_module(&to->profile, module, &bucket.module, to->call, to->error);
        status = status ? status : pg_profile_add(&to->profile, &bucket, to->call, to->error);
    }
    return status;
}

/* Reading a page that was never written would fault it in, so the kernel says which ones were. */
static int collect_region(collector *to, const pg_sampled_range *region, const pg_module *module) {
    size_t pages = whole_pages(region->bytes);
    int status = PAPI_OK;
    for (size_t done = 0; status == PAPI_OK && done < pages; done += PAGES_AT_ONCE) {
        uint64_t states[PAGES_AT_ONCE];
        size_t count = pages - done < PAGES_AT_ONCE ? pages - done : PAGES_AT_ONCE;
        size_t size = count * sizeof *states;
        off_t place = (off_t)(((uintptr_t)region->buckets / page_size() + done) * sizeof *states);
        bool is_known =
            to->page_map >= 0 && pread(to->page_map, states, size, place) == (ssize_t)size;
        for (size_t i = 0; status == PAPI_OK && i < count; i++) {
            if (!is_known || (states[i] & PRESENT_OR_SWAPPED)) {
                status = collect_page(to, region, module, done + i);
            }
        }
    }
    return status;
}

/* A module that has gone is left out, since other code may have run at its addresses. Its samples
 * are then among the unattributed: those that the count calls for and no bucket holds. */
static int collect_event(collector *to, const pg_histograms *histograms, size_t event,
                         const pg_modules *still_loaded, int64_t expected) {
    int status = PAPI_OK;
    for (size_t i = 0; status == PAPI_OK && i < histograms->modules.count; i++) {
        const pg_module *module = &histograms->modules.items[i];
        if (pg_modules_have(still_loaded, module)) {
            status = collect_region(to, &pg_histograms_of(histograms, event)[i], module);
        }
    }
    int64_t missing = expected - to->profile.series[to->series].samples;
    if (status != PAPI_OK || missing <= 0) {
        return status;
    }
    return pg_profile_add_unattributed(&to->profile, to->series, missing, to->call, to->error);
}

int pg_histograms_collect(const pg_histograms *histograms, const pg_sampling_setup *setup,
                          const int64_t *counts, pg_profile *profile, const char *call,
                          papigen_error *error) {
    collector to = {.page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC),
                    .bucket_bytes = setup->bucket_bytes,
                    .call = call,
                    .error = error};
    pg_modules loaded;
    int status = pg_modules_list(&loaded, call, error);
    for (size_t i = 0; status == PAPI_OK && i < setup->count; i++) {
        int period = setup->periods[i];
        status =
            pg_profile_series(&to.profile, setup->events[i]->name, period, &to.series, call, error);
        status = status ? status : collect_event(&to, histograms, i, &loaded, counts[i] / period);
    }
    status = status ? status : pg_profile_merge(profile, &to.profile, call, error);
    pg_modules_free(&loaded);
    pg_profile_free(&to.profile);
    if (to.page_map >= 0) {
        close(to.page_map);
    }
    return status;
}
