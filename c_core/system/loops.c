#define _GNU_SOURCE
#include "system/loops.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A sanitizer would add loads and page faults of its own. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

/* Knuth's linear congruential generator. Its top bit is random enough for any branch predictor,
 * and its low bits take each of their values once in a cycle. */
static const uint64_t multiplier = 6364136223846793005U, increment = 1442695040888963407U;

enum { LINE = 64 };

#if defined(__x86_64__)
#define NEXT_ROUND "sub $1, %[rounds]; jnz 1b;"
#define NEXT_RANDOM "imul %[multiplier], %[random]; add %[increment], %[random];"
#define BRANCHES                                                                                   \
    "lea 2f(%%rip), %[one];"                                                                       \
    "1: test %[rounds], %[rounds]; jz 3f; jmp *%[one]; nop; 2:" NEXT_ROUND "3:"
#define RANDOM_CONDITIONS "1:" NEXT_RANDOM "js 2f; nop; 2:" NEXT_ROUND
#define RANDOM_TARGETS                                                                             \
    "lea 3f(%%rip), %[other];"                                                                     \
    "1: lea 2f(%%rip), %[one];" NEXT_RANDOM "cmovs %[other], %[one]; jmp *%[one];"                 \
    "nop; 2: nop; 3:" NEXT_ROUND
#define FLOPS                                                                                      \
    "vxorpd %%ymm0, %%ymm0, %%ymm0; vmovapd %%ymm0, %%ymm3;"                                       \
    "1: vaddsd %%xmm0, %%xmm0, %%xmm1; vmulpd %%xmm0, %%xmm0, %%xmm2;"                             \
    "vfmadd231pd %%ymm0, %%ymm0, %%ymm3;" NEXT_ROUND "vzeroupper"
#define VECTORS                                                                                    \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",       \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define FLUSH "clflush (%0)"
#define FENCE "mfence"
#define HAS_LOOPS true
#define HAS_FLOPS __builtin_cpu_supports("fma")
#elif defined(__aarch64__)
#define NEXT_ROUND "subs %[rounds], %[rounds], #1; b.ne 1b;"
#define NEXT_RANDOM "madd %[random], %[random], %[multiplier], %[increment]; cmp %[random], #0;"
/* `bti j`, which an indirect branch must land on in a program with branch protection. */
#define LANDING "hint #36;"
#define BRANCHES                                                                                   \
    "adr %[one], 2f;"                                                                              \
    "1: cmp %[rounds], #0; b.eq 3f; br %[one]; nop; 2:" LANDING NEXT_ROUND "3:"
#define RANDOM_CONDITIONS "1:" NEXT_RANDOM "b.mi 2f; nop; 2:" NEXT_ROUND
#define RANDOM_TARGETS                                                                             \
    "adr %[other], 3f;"                                                                            \
    "1: adr %[one], 2f;" NEXT_RANDOM "csel %[one], %[other], %[one], mi; br %[one];"               \
    "nop; 2:" LANDING "3:" LANDING NEXT_ROUND
#define FLOPS                                                                                      \
    "movi v0.2d, #0; movi v3.2d, #0;"                                                              \
    "1: fadd d1, d0, d0; fmul v2.2d, v0.2d, v0.2d; fmla v3.2d, v0.2d, v0.2d;" NEXT_ROUND
#define VECTORS "v0", "v1", "v2", "v3"
#define FLUSH "dc civac, %0"
#define FENCE "dsb sy"
#define HAS_LOOPS true
#define HAS_FLOPS true
#else
#define BRANCHES ""
#define RANDOM_CONDITIONS ""
#define RANDOM_TARGETS ""
#define FLOPS ""
#define VECTORS "memory"
#define FLUSH ""
#define FENCE ""
#define HAS_LOOPS false
#define HAS_FLOPS false
#endif

#define DEFINE_LOOP(name, code)                                                                    \
    void name(char *buffer) {                                                                      \
        (void)buffer;                                                                              \
        uint64_t rounds = PG_ROUNDS, random = 1, one = 0, other = 0;                               \
        __asm__ volatile(code                                                                      \
                         : [rounds] "+&r"(rounds), [random] "+&r"(random), [one] "+&r"(one),       \
                           [other] "+&r"(other)                                                    \
                         : [multiplier] "r"(multiplier), [increment] "r"(increment)                \
                         : "cc", VECTORS);                                                         \
    }

DEFINE_LOOP(pg_loop_branches, BRANCHES)
DEFINE_LOOP(pg_loop_random_conditions, RANDOM_CONDITIONS)
DEFINE_LOOP(pg_loop_random_targets, RANDOM_TARGETS)
DEFINE_LOOP(pg_loop_flops, FLOPS)

bool pg_loops_run_here(void) {
    return HAS_LOOPS;
}

bool pg_flops_run_here(void) {
    return HAS_FLOPS;
}

/* Cycles through every fourth line of the first `bytes`, a power of two. The order and the gaps
 * leave a prefetcher little to gain. */
UNSANITIZED static void load_scattered(const volatile char *buffer, size_t bytes) {
    enum { STRIDE = 4 * LINE };
    uint64_t place = 0;
    for (int load = 0; load < PG_LOADS; load++) {
        place = (place * multiplier + increment) & (bytes / STRIDE - 1);
        (void)buffer[place * STRIDE];
    }
}

void pg_loop_load_near(char *buffer) {
    load_scattered(buffer, 4 << 10);
}

void pg_loop_load_farther(char *buffer) {
    load_scattered(buffer, 256 << 10);
}

void pg_loop_load_memory(char *buffer) {
    load_scattered(buffer, PG_BUFFER_BYTES);
}

UNSANITIZED void pg_loop_stream(char *buffer) {
    for (size_t at = 0; at < PG_BUFFER_BYTES; at += LINE) {
        (void)((volatile char *)buffer)[at];
    }
}

UNSANITIZED void pg_loop_touch(char *buffer) {
    for (size_t page = 0, size = (size_t)getpagesize(); page < PG_PAGES; page++) {
        ((volatile char *)buffer)[page * size] = 1;
    }
}

void pg_loop_sleep(char *buffer) {
    (void)buffer;
    for (int i = 0; i < PG_SLEEPS; i++) {
        usleep(1000);
    }
}

void pg_buffer_fill(char *buffer) {
    memset(buffer, 1, PG_BUFFER_BYTES);
}

void pg_buffer_flush(char *buffer) {
    pg_buffer_fill(buffer);
    for (size_t at = 0; at < PG_BUFFER_BYTES; at += LINE) {
        __asm__ volatile(FLUSH : : "r"(&buffer[at]) : "memory");
    }
    __asm__ volatile(FENCE : : : "memory");
}

void pg_buffer_release(char *buffer) {
    madvise(buffer, PG_BUFFER_BYTES, MADV_DONTNEED);
}
