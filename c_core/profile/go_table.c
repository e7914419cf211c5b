/* The layouts are those of pcHeader, moduledata and _func in Go's runtime. */
#include "profile/go_table.h"

typedef struct table_header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count, text, names, units, files, values, functions;
} table_header;

void pg_go_notice(pg_elf *elf) {
    enum { TEXT_IN_MODULE = 22 * 8 };
    elf->is_go = pg_elf_section(elf, ".go.buildinfo").sh_size > 0;
    if (!elf->is_go) {
        return;
    }
    /* A position-independent program has the table within another section. */
    Elf64_Shdr section = pg_elf_section(elf, ".gopclntab");
    uint64_t table = section.sh_size ? section.sh_offset
                                     : pg_copy_find(&elf->copy, "\xf1\xff\xff\xff\0\0\x01\x08", 8);
    table_header header;
    if (!table || !pg_copy_read(&elf->copy, table, &header, sizeof header) ||
        (header.magic | 1) != 0xfffffff1) {
        return;
    }
    /* Newer releases have the start of the code only in the record that points to the table. */
    uint64_t pointers[] = {section.sh_addr, section.sh_addr + header.names};
    uint64_t module = header.text ? 0 : pg_copy_find(&elf->copy, pointers, sizeof pointers);
    if (module && section.sh_size) {
        pg_copy_read(&elf->copy, module + TEXT_IN_MODULE, &header.text, 8);
    }
    elf->go_start = header.text;
    elf->go_table = header.text ? table : 0;
}

static uint32_t word_at(const pg_elf *elf, uint64_t offset) {
    uint32_t word = 0;
    pg_copy_read(&elf->copy, offset, &word, sizeof word);
    return word;
}

static uint32_t take_varint(const pg_elf *elf, uint64_t *offset) {
    uint32_t number = 0;
    uint8_t byte = 0x80;
    for (int shift = 0;
         shift < 32 && byte & 0x80 && pg_copy_read(&elf->copy, (*offset)++, &byte, 1); shift += 7) {
        number |= (uint32_t)(byte & 0x7f) << shift;
    }
    return number;
}

int64_t pg_go_frame_size(const pg_elf *elf, uint64_t address) {
    enum { ENTRY_SIZE = 8, SIZES_IN_FUNCTION = 16 };
    table_header header;
    if (!elf->go_table || !pg_copy_read(&elf->copy, elf->go_table, &header, sizeof header)) {
        return -1;
    }
    uint64_t table = elf->go_table, entries = table + header.functions;
    uint64_t wanted = address - elf->go_start, low = 0, high = (uint32_t)header.function_count;
    if (wanted >= word_at(elf, entries + high * ENTRY_SIZE)) {
        return -1;
    }
    while (low + 1 < high) {
        uint64_t middle = (low + high) / 2;
        *(word_at(elf, entries + middle * ENTRY_SIZE) <= wanted ? &low : &high) = middle;
    }
    uint64_t end = word_at(elf, entries + low * ENTRY_SIZE);
    uint64_t function = entries + word_at(elf, entries + low * ENTRY_SIZE + sizeof(uint32_t));
    uint64_t next = table + header.values + word_at(elf, function + SIZES_IN_FUNCTION);
    /* Pairs follow: a change of the size, with its sign in the lowest bit, and how long that holds.
     */
    int64_t size = -1;
    for (uint32_t change; (change = take_varint(elf, &next));) {
        size += change & 1 ? -(int64_t)(change >> 1) - 1 : change >> 1;
        end += (uint64_t)take_varint(elf, &next) * header.instruction_size;
        if (wanted < end) {
            return size;
        }
    }
    return -1;
}
