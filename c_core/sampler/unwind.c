/* libdw gives the rules for each address, and they are applied here. Its own walk would guess where
 * it has none, and would not tell a whole stack from one that is cut short. */
#include "sampler/unwind.h"

#include "profile/go_table.h"

#include <string.h>

enum { WORD = sizeof(uint64_t) };

/* The kernel follows frame pointers beyond the copy, but records only the return addresses. The
 * frames that they came from get made-up addresses from here on, far apart. */
static const uint64_t MADE_UP = UINT64_C(1) << 62, APART = UINT64_C(1) << 32;

static bool is_copied(const pg_sample *sample, uint64_t address) {
    return (address - sample->registers[PG_SP]) / WORD < sample->stack_words;
}

void pg_cursor_begin(pg_cursor *cursor, const pg_sample *sample) {
    *cursor = (pg_cursor){sample, {0}, true, true, sample->registers[PG_FP], 1};
    memcpy(cursor->registers, sample->registers, sizeof cursor->registers);
    while (cursor->chain_next < sample->depth && is_copied(sample, cursor->chain_edge) &&
           is_copied(sample, cursor->chain_edge + WORD)) {
        cursor->chain_edge = pg_sample_word(sample, cursor->chain_edge);
        cursor->chain_next++;
    }
}

/* Gives 0 for what was not recorded. */
static uint64_t read_word(const pg_cursor *cursor, uint64_t address) {
    const pg_sample *sample = cursor->sample;
    uint64_t offset = address >= MADE_UP ? address % APART : address - cursor->chain_edge;
    uint64_t link = address >= MADE_UP ? (address - MADE_UP) / APART : cursor->chain_next;
    if (link < sample->depth && (offset == 0 || offset == WORD)) {
        return offset                       ? sample->addresses[link]
               : is_copied(sample, address) ? pg_sample_word(sample, address)
                                            : MADE_UP + (link + 1) * APART;
    }
    return pg_sample_word(sample, address);
}

/* The operations of the DWARF standard that compilers and assembly code use for frames. */
enum {
    OP_DEREF = 0x06,
    OP_CONST_FIRST = 0x08,
    OP_CONST_LAST = 0x11,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_PLUS = 0x22,
    OP_PLUS_CONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_REG0 = 0x50,
    OP_BREG0 = 0x70,
    OP_REGX = 0x90,
    OP_BREGX = 0x92,
    OP_CFA = 0x9c,
    OP_VALUE = 0x9f
};

static bool combine(uint8_t code, uint64_t *left, uint64_t right) {
    switch (code) {
    case OP_AND:
        *left &= right;
        return true;
    case OP_MINUS:
        *left -= right;
        return true;
    case OP_MUL:
        *left *= right;
        return true;
    case OP_PLUS:
        *left += right;
        return true;
    case OP_SHL:
        *left <<= right % 64;
        return true;
    case OP_GE:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static uint64_t register_of(const pg_cursor *cursor, uint64_t number) {
    return number < PG_REGISTERS ? cursor->registers[number] : 0;
}

/* Gives 0 for an expression that it cannot work out. The CFA is the caller's stack pointer. */
static uint64_t evaluate(const pg_cursor *cursor, const pg_operation *steps, size_t count,
                         uint64_t cfa) {
    enum { DEEPEST = 8 };
    uint64_t values[DEEPEST + 1] = {0}, *top = values;
    for (const pg_operation *step = steps; step < steps + count; step++) {
        uint8_t code = step->code;
        if (top == values + DEEPEST) {
            return 0;
        }
        if (code == OP_CFA) {
            *++top = cfa;
        } else if (code == OP_PLUS_CONST) {
            *top += step->number;
        } else if (code == OP_DEREF) {
            *top = read_word(cursor, *top);
        } else if (code == OP_REGX || code == OP_BREGX) {
            *++top =
                register_of(cursor, step->number) + (code == OP_BREGX ? step->second_number : 0);
        } else if (code >= OP_BREG0 && code < OP_REGX) {
            *++top = register_of(cursor, code - OP_BREG0) + step->number;
        } else if (code >= OP_LIT0 && code < OP_REG0) {
            *++top = code - OP_LIT0;
        } else if (code >= OP_CONST_FIRST && code <= OP_CONST_LAST) {
            *++top = step->number;
        } else if (top > values + 1 && combine(code, top - 1, *top)) {
            top--;
        } else if (code != OP_VALUE) {
            return 0;
        }
    }
    return *top;
}

static pg_step return_to(pg_cursor *cursor, uint64_t address) {
#ifdef __aarch64__
    address &= (UINT64_C(1) << 48) - 1; /* the bits above may hold a signature */
#endif
    cursor->registers[PG_PC] = address;
    cursor->is_interrupted = false;
    return address ? PG_HAS_CALLER : PG_CALLER_UNKNOWN;
}

static uint64_t find_cfa(const pg_cursor *cursor, void *rules) {
    pg_operation room[3], *steps = NULL;
    size_t count = 0;
    if (cursor->has_stack_pointer) {
        return pg_dw.dwarf_frame_cfa(rules, &steps, &count) ? 0 : evaluate(cursor, steps, count, 0);
    }
    /* The frame pointer points to where the caller's is saved. */
    return pg_dw.dwarf_frame_register(rules, PG_FP, room, &steps, &count) || count == 0
               ? 0
               : cursor->registers[PG_FP] - evaluate(cursor, steps, count, 0);
}

static pg_step step_by_rules(pg_cursor *cursor, void *rules) {
    bool is_signal = false;
    int return_register = pg_dw.dwarf_frame_info(rules, NULL, NULL, &is_signal);
    uint64_t cfa = find_cfa(cursor, rules), restored[PG_REGISTERS];
    memcpy(restored, cursor->registers, sizeof restored);
    restored[PG_SP] = cfa;
    for (int i = 0; i < PG_REGISTERS; i++) {
        pg_operation room[3], *steps = NULL;
        size_t count = 0;
        if (pg_dw.dwarf_frame_register(rules, i, room, &steps, &count) != 0) {
            return PG_CALLER_UNKNOWN;
        }
        if (count == 0 && steps && i == return_register) {
            return PG_OUTERMOST; /* its return address is declared undefined */
        }
        if (count == 0) {
            continue;
        }
        uint64_t found = evaluate(cursor, steps, count, cfa);
        if (steps[count - 1].code == OP_VALUE || steps[count - 1].code == OP_REGX) {
            restored[i] = found;
        } else if (!cursor->is_interrupted || found >= cursor->registers[PG_SP]) {
            /* One that is said to lie below the stack has been popped already. */
            restored[i] = read_word(cursor, found);
        }
    }
    uint64_t address =
        return_register >= 0 && return_register < PG_REGISTERS ? restored[return_register] : 0;
    if (!cfa || (address == cursor->registers[PG_PC] && cfa == cursor->registers[PG_SP])) {
        return PG_CALLER_UNKNOWN;
    }
    memcpy(cursor->registers, restored, sizeof restored);
    cursor->has_stack_pointer = PG_LINK < 0 || restored[PG_FP] < MADE_UP;
    pg_step step = return_to(cursor, address);
    cursor->is_interrupted = is_signal;
    return step;
}

pg_step pg_step_by_frame_pointer(pg_cursor *cursor) {
    uint64_t frame = cursor->registers[PG_FP];
    cursor->registers[PG_FP] = read_word(cursor, frame);
    cursor->registers[PG_SP] = frame + WORD + WORD;
    cursor->has_stack_pointer = PG_LINK < 0;
    return return_to(cursor, read_word(cursor, frame + WORD));
}

/* From a function that has moved the stack pointer by `size`, and has left the frame pointer alone.
 */
static pg_step step_without_frame(pg_cursor *cursor, uint64_t size) {
    if (PG_LINK >= 0) {
        return return_to(cursor, register_of(cursor, (uint64_t)PG_LINK));
    }
    cursor->registers[PG_SP] += size + WORD;
    return return_to(cursor, read_word(cursor, cursor->registers[PG_SP] - WORD));
}

/* Go keeps frame pointers, except in small functions that call nothing, and on entry and exit. */
static pg_step step_in_go(pg_cursor *cursor, const pg_elf *file, uint64_t address) {
    uint64_t stack = cursor->registers[PG_SP], frame = cursor->registers[PG_FP];
    if (cursor->is_interrupted) {
        int64_t size = PG_LINK < 0 ? pg_go_frame_size(file, address) : 0;
        if (size < 0) {
            return PG_CALLER_UNKNOWN;
        }
        /* On its way to the vDSO, Go changes stacks and keeps its frame. */
        if (frame != stack + (uint64_t)size - WORD && (size == 0 || frame - stack < 1 << 20)) {
            return step_without_frame(cursor, (uint64_t)size);
        }
    }
    pg_step step = pg_step_by_frame_pointer(cursor);
    bool has_ended = frame == 0 || (frame >= MADE_UP && !cursor->sample->is_truncated);
    return step == PG_CALLER_UNKNOWN && has_ended ? PG_OUTERMOST : step;
}

pg_step pg_step_in_file(pg_cursor *cursor, pg_elf *file, uint64_t bias) {
    enum { ENTRY_BYTES = 64 };
    uint64_t address = pg_cursor_address(cursor) - bias;
    void *rules = pg_elf_unwind_rules(file, address);
    if (rules) {
        return step_by_rules(cursor, rules);
    }
    if (file->is_go) {
        return step_in_go(cursor, file, address);
    }
    if (!pg_copy_is_intact(&file->copy)) {
        return PG_CALLER_UNKNOWN;
    }
    if (cursor->is_interrupted && pg_elf_stub(file, address, &(pg_elf_function){0})) {
        return step_without_frame(cursor, 0);
    }
    if (!file->copy.facts.st_ino) {
        return pg_step_by_frame_pointer(cursor); /* the vDSO keeps them */
    }
    /* The dynamic loader has no rules for its first instructions. */
    uint64_t entry = file->header.e_entry;
    return entry && address - entry < ENTRY_BYTES ? PG_OUTERMOST : PG_CALLER_UNKNOWN;
}
