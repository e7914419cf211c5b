#define _GNU_SOURCE
#include "profile/leaves.h"

#include <string.h>

#if defined(__x86_64__)

/* Bytes that only look like one of these lose a caller, and never give a wrong one. */
bool pg_may_lack_frame(const pg_elf *elf, uint64_t entry, uint64_t address) {
    enum { RETURN = 0xc3, PATTERN_SIZE = 3 };
    static const char *const moves_stack[] = {
        "\x48\x89\xe5", /* mov %rsp, %rbp */
        "\x48\x83\xec", /* sub $imm8, %rsp */
        "\x48\x81\xec", /* sub $imm32, %rsp */
        "\x48\x83\xc4", /* add $imm8, %rsp */
    };
    size_t size = (size_t)(address - entry);
    const unsigned char *code = pg_elf_code(elf, entry, size + 1);
    if (!code || code[size] == RETURN) {
        return code != NULL;
    }
    for (size_t i = 0; i < sizeof moves_stack / sizeof *moves_stack; i++) {
        if (memmem(code, size, moves_stack[i], PATTERN_SIZE)) {
            return false;
        }
    }
    return true;
}

bool pg_ends_call(const pg_elf *elf, uint64_t address) {
    enum { LONGEST = 7, DIRECT = 0xe8, DIRECT_SIZE = 5, INDIRECT = 0xff, OPERATION = 0x38 };
    const unsigned char *code = pg_elf_code(elf, address + 1 - LONGEST, LONGEST);
    for (size_t at = 0; code && at + 1 < LONGEST; at++) {
        if (code[at] == INDIRECT && (code[at + 1] & OPERATION) == 2 << 3) {
            return true;
        }
    }
    return code && code[LONGEST - DIRECT_SIZE] == DIRECT;
}

#else

/* Once a function has made a call, the link register points into the function itself. */
bool pg_may_lack_frame(const pg_elf *elf, uint64_t entry, uint64_t address) {
    return pg_elf_code(elf, entry, (size_t)(address - entry)) != NULL;
}

/* Only aarch64 makes guesses besides. */
bool pg_ends_call(const pg_elf *elf, uint64_t address) {
    uint32_t instruction = 0;
    const unsigned char *code = pg_elf_code(elf, address - 3, sizeof instruction);
    if (code) {
        memcpy(&instruction, code, sizeof instruction);
    }
    bool is_bl = instruction >> 26 == 0x25, is_blr = (instruction & 0xfeff0000) == 0xd63f0000;
    return is_bl || is_blr;
}

#endif
