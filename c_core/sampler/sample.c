#define _GNU_SOURCE
#include "sampler/sample.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The registers that are recorded, by the kernel's numbers, and then their places in a record. */
#if defined(__x86_64__)
#define REGISTERS (1U << 6 | 1U << 7)
enum { FRAME_POINTER, STACK_POINTER, REGISTER_COUNT, LINK = -1 };
#elif defined(__aarch64__)
#define REGISTERS (1U << 29 | 1U << 30 | 1U << 31)
enum { FRAME_POINTER, LINK, STACK_POINTER, REGISTER_COUNT };
#endif

static atomic_size_t deepest_chain;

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
    request->exclude_callchain_kernel = true;
    request->sample_id_all = true; /* other records end with their time and CPU */
    request->use_clockid = true;
    request->clockid = CLOCK_MONOTONIC;
#ifdef REGISTERS
    request->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    request->sample_regs_user = REGISTERS;
    request->sample_stack_user = stack_bytes ? stack_bytes : sizeof(uint64_t);
#else
    (void)stack_bytes;
#endif
}

/* They are the ABI, the registers, the room for the stack, its copy, and how much that holds. */
static void parse_registers(pg_sample *sample, const uint64_t *words, size_t count) {
#ifdef REGISTERS
    const uint64_t *registers = words + 1, *room = registers + REGISTER_COUNT;
    if (count < REGISTER_COUNT + 3 || words[0] != PERF_SAMPLE_REGS_ABI_64 ||
        *room / sizeof *room > count - REGISTER_COUNT - 3) {
        return;
    }
    uint64_t copied = room[1 + *room / sizeof *room];
    sample->frame_pointer = registers[FRAME_POINTER];
    sample->stack_pointer = registers[STACK_POINTER];
    sample->stack = room + 1;
    sample->stack_words = (copied < *room ? copied : *room) / sizeof *room;
    sample->likely_return =
        LINK < 0 ? pg_sample_word(sample, sample->stack_pointer) : words[1 + LINK];
#else
    (void)sample, (void)words, (void)count;
#endif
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
    while (sample->depth > 0 && sample->addresses[0] >= (uint64_t)PERF_CONTEXT_MAX) {
        sample->addresses++;
        sample->depth--;
    }
    sample->is_truncated = sample->depth >= deepest_chain;
    if (sample->depth == 0 && !sample->is_in_kernel) {
        sample->addresses = &record[ADDRESS];
        sample->depth = 1;
    } else if (!sample->is_in_kernel) {
        /* The chain starts where the interrupt came. Only this address is a precise event's own. */
        record[sample->addresses - record] = record[ADDRESS];
    }
    return true;
}
