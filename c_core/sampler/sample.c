#define _GNU_SOURCE
#include "sampler/sample.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The registers that are recorded, by the kernel's numbers, and where each is in a record. */
#if defined(__x86_64__)
#define REGISTERS 0xff01ff
#define PLACE_OF(number)                                                                           \
    ((const unsigned char[]){0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8}[number])
#elif defined(__aarch64__)
#define REGISTERS 0x1ffffffff
#define PLACE_OF(number) (number)
#endif

static atomic_size_t deepest_chain;

/* The kernel shows addresses of 0 to those who may not know them. */
static bool can_name_kernel(void) {
    char line[256];
    FILE *file = fopen("/proc/kallsyms", "re");
    bool has_address = false;
    /* Older kernels list a few symbols first whose address really is 0. */
    for (int i = 0; file && !has_address && i < 10 && fgets(line, sizeof line, file); i++) {
        has_address = strtoull(line, NULL, 16) != 0;
    }
    if (file) {
        fclose(file);
    }
    return has_address;
}

void pg_sample_request(struct perf_event_attr *request, unsigned stack_bytes) {
    char line[32];
    if (!deepest_chain) {
        deepest_chain =
            pg_read_line(AT_FDCWD, "/proc/sys/kernel/perf_event_max_stack", line, sizeof line)
                ? strtoul(line, NULL, 10)
                : PERF_MAX_STACK_DEPTH;
    }
    request->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                           PERF_SAMPLE_CALLCHAIN;
    request->exclude_callchain_kernel = request->exclude_kernel || !can_name_kernel();
    request->sample_id_all = true; /* other records end with their time and CPU */
    request->use_clockid = true;
    request->clockid = CLOCK_MONOTONIC;
#ifdef REGISTERS
    request->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    request->sample_regs_user = REGISTERS;
    request->sample_stack_user = stack_bytes;
#else
    (void)stack_bytes;
#endif
}

/* They are the ABI, the registers, the room for the stack, its copy, and how much that holds. */
static void parse_registers(pg_sample *sample, const uint64_t *words, size_t count) {
#ifdef REGISTERS
    const uint64_t *registers = words + 1, *room = registers + PG_REGISTERS;
    if (count < PG_REGISTERS + 3 || words[0] != PERF_SAMPLE_REGS_ABI_64 ||
        *room / sizeof *room > count - PG_REGISTERS - 3) {
        return;
    }
    uint64_t copied = room[1 + *room / sizeof *room];
    for (size_t i = 0; i < PG_REGISTERS; i++) {
        sample->registers[i] = registers[PLACE_OF(i)];
    }
    sample->stack = room + 1;
    sample->stack_words = (copied < *room ? copied : *room) / sizeof *room;
#else
    (void)sample, (void)words, (void)count;
#endif
}

/* The chain has a part for the kernel and one for the user, each after its mark. */
static size_t take_part(pg_sample *sample, uint64_t mark) {
    size_t length = 0;
    if (sample->depth > 0 && sample->addresses[0] == mark) {
        sample->addresses++;
        sample->depth--;
        while (length < sample->depth && sample->addresses[length] != (uint64_t)PERF_CONTEXT_USER) {
            length++;
        }
    }
    return length;
}

bool pg_sample_parse(pg_sample *sample, struct perf_event_header header, uint64_t *record) {
    enum { ADDRESS = 1, IDS, TIME, CPU, CHAIN_LENGTH, CHAIN };
    _Static_assert((int)TIME == (int)PG_SAMPLE_TIME_WORD, "the time has moved");
    size_t count = header.size / sizeof *record;
    if (count < CHAIN || record[CHAIN_LENGTH] > count - CHAIN) {
        return false;
    }
    uint32_t ids[2], cpu;
    memcpy(&cpu, &record[CPU], sizeof cpu);
    memcpy(ids, &record[IDS], sizeof ids);
    *sample = (pg_sample){
        .process = (int)ids[0],
        .thread = (int)ids[1],
        .cpu = (int)cpu,
        .time = (int64_t)record[TIME],
        .is_in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER,
        .addresses = &record[CHAIN],
        .depth = record[CHAIN_LENGTH],
    };
    parse_registers(sample, sample->addresses + sample->depth, count - CHAIN - sample->depth);
    sample->kernel_depth = take_part(sample, PERF_CONTEXT_KERNEL);
    sample->kernel_addresses = sample->addresses;
    sample->addresses += sample->kernel_depth;
    sample->depth -= sample->kernel_depth;
    sample->depth = take_part(sample, PERF_CONTEXT_USER);
    sample->is_truncated = sample->kernel_depth + sample->depth >= deepest_chain;
    if (sample->depth == 0 && !sample->is_in_kernel) {
        sample->addresses = &record[ADDRESS];
        sample->depth = 1;
    } else if (!sample->is_in_kernel) {
        /* The chain starts where the interrupt came. Only this address is a precise event's own. */
        record[sample->addresses - record] = record[ADDRESS];
    }
    return true;
}
