/* What the kernel records of a thread at the moment of a sample. */
#ifndef PG_SAMPLER_SAMPLE_H
#define PG_SAMPLER_SAMPLE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers by their numbers in DWARF, and then the program counter. */
#ifdef __aarch64__
enum { PG_FP = 29, PG_LINK = 30, PG_SP = 31, PG_PC = 32, PG_REGISTERS = 33 };
#else
enum { PG_FP = 6, PG_LINK = -1, PG_SP = 7, PG_PC = 16, PG_REGISTERS = 17 };
#endif

typedef struct pg_sample {
    int process, thread, cpu;
    int inner_thread; /* as the process numbers it, which differs in a container; for Python only */
    int64_t time;     /* by CLOCK_MONOTONIC */
    bool is_in_kernel;
    const uint64_t *kernel_addresses; /* of the code that ran, then each return address */
    size_t kernel_depth;
    const uint64_t *addresses; /* the same in the user's code, as frame pointers lead */
    size_t depth;
    bool is_truncated;                /* the kernel followed them no further */
    uint64_t registers[PG_REGISTERS]; /* all 0 if there are none */
    const uint64_t *stack;            /* a copy, from the stack pointer on */
    size_t stack_words;
    /* The reader adds these. */
    bool is_of_time;
    struct pg_python_signal *python_signal; /* that was sent with it, or NULL */
} pg_sample;

/* Has the request record all of that, with that much of the stack. */
void pg_sample_request(struct perf_event_attr *request, unsigned stack_bytes);
/* About what a record takes besides the stack. */
enum { PG_SAMPLE_BYTES = 256 + 8 * PG_REGISTERS };
/* Which word of a sample's record is its time. */
enum { PG_SAMPLE_TIME_WORD = 3 };
/* The sample points into the record. Gives false if the record is not as it was requested. */
bool pg_sample_parse(pg_sample *sample, struct perf_event_header header, uint64_t *record);

/* The word that was at this address of the thread's stack, or 0 if it was not copied. */
static inline uint64_t pg_sample_word(const pg_sample *sample, uint64_t address) {
    uint64_t number = (address - sample->registers[PG_SP]) / sizeof address;
    return number < sample->stack_words ? sample->stack[number] : 0;
}

#endif
