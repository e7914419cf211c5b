/* What the kernel records of a thread at the moment of a sample. */
#ifndef PG_SAMPLER_SAMPLE_H
#define PG_SAMPLER_SAMPLE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pg_sample {
    int process, thread, cpu;
    int64_t time; /* by CLOCK_MONOTONIC */
    bool is_in_kernel;
    const uint64_t *addresses; /* of the user's code that ran, then each return address */
    size_t depth;
    bool is_truncated;
    uint64_t likely_return; /* see profile/leaves.h; or 0 */
    uint64_t stack_pointer, frame_pointer;
    const uint64_t *stack; /* a copy, from the stack pointer on */
    size_t stack_words;
} pg_sample;

/* Has the request record all of that, with that much of the stack or else the least. */
void pg_sample_request(struct perf_event_attr *request, unsigned stack_bytes);
/* Which word of a sample's record is its time. */
enum { PG_SAMPLE_TIME_WORD = 3 };
/* The sample points into the record. Gives false if the record is not as it was requested. */
bool pg_sample_parse(pg_sample *sample, struct perf_event_header header, uint64_t *record);

/* The word that was at this address of the thread's stack, or 0 if it was not copied. */
static inline uint64_t pg_sample_word(const pg_sample *sample, uint64_t address) {
    uint64_t number = (address - sample->stack_pointer) / sizeof address;
    return number < sample->stack_words ? sample->stack[number] : 0;
}

#endif
