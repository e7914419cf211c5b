/* Reads a file's build ID, code and symbols, trusting none of its offsets. */
#define _GNU_SOURCE
#include "profile/elf_file.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void pg_elf_build_id(const void *notes, size_t size, size_t alignment,
                     char build_id[PG_BUILD_ID_SIZE]) {
    const unsigned char *bytes = notes;
    uint64_t mask = alignment == 8 ? 7 : 3;
    for (uint64_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        ElfW(Nhdr) note;
        memcpy(&note, bytes + at, sizeof note);
        uint64_t name = at + sizeof note, value = (name + note.n_namesz + mask) & ~mask;
        if (value + note.n_descsz > size) {
            return;
        }
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(bytes + name, "GNU", sizeof "GNU") == 0) {
            for (size_t i = 0; i < note.n_descsz && i < PG_BUILD_ID_SIZE / 2; i++) {
                snprintf(build_id + 2 * i, 3, "%02x", bytes[value + i]);
            }
        }
        at = (value + note.n_descsz + mask) & ~mask;
    }
}

/* That part of the file, or NULL if the file is too short. */
static const unsigned char *part(const pg_elf *elf, uint64_t offset, uint64_t size) {
    return offset <= elf->size && size <= elf->size - offset ? elf->bytes + offset : NULL;
}

static bool read_entry(const pg_elf *elf, uint64_t table, size_t index, void *entry, size_t size) {
    const unsigned char *bytes = part(elf, table, (index + 1) * size);
    if (bytes) {
        memcpy(entry, bytes + index * size, size);
    }
    return bytes != NULL;
}

static ElfW(Ehdr) header_of(const pg_elf *elf) {
    ElfW(Ehdr) header = {0};
    read_entry(elf, 0, 0, &header, sizeof header);
    return header;
}

static bool read_segment(const pg_elf *elf, size_t index, ElfW(Phdr) * segment) {
    ElfW(Ehdr) header = header_of(elf);
    return index < header.e_phnum &&
           read_entry(elf, header.e_phoff, index, segment, sizeof *segment);
}

static bool is_code(const ElfW(Phdr) * segment) {
    return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

bool pg_elf_module(const pg_elf *elf, uint64_t offset, uint64_t size, pg_module *module) {
    ElfW(Phdr) segment;
    for (size_t i = 0; read_segment(elf, i, &segment); i++) {
        if (is_code(&segment) && segment.p_offset < offset + size &&
            offset < segment.p_offset + segment.p_filesz) {
            memcpy(module->build_id, elf->build_id, sizeof module->build_id);
            module->start = segment.p_vaddr;
            module->size = segment.p_memsz;
            module->file_offset = segment.p_offset;
            return true;
        }
    }
    return false;
}

const unsigned char *pg_elf_code(const pg_elf *elf, uint64_t address, size_t size) {
    ElfW(Phdr) segment;
    for (size_t i = 0; read_segment(elf, i, &segment); i++) {
        if (is_code(&segment) && address - segment.p_vaddr < segment.p_filesz) {
            return part(elf, segment.p_offset + (address - segment.p_vaddr), size);
        }
    }
    return NULL;
}

/* Is given each defined symbol, and gives whether to go on. */
typedef bool symbol_visitor(void *context, pg_elf_function symbol, bool is_function);

static bool visit_table(const pg_elf *elf, const ElfW(Shdr) * symbols, const ElfW(Shdr) * strings,
                        symbol_visitor *visit, void *context) {
    const char *names = (const char *)part(elf, strings->sh_offset, strings->sh_size);
    if (!names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0') {
        return false;
    }
    for (size_t i = 0; i < symbols->sh_size / sizeof(ElfW(Sym)); i++) {
        ElfW(Sym) symbol;
        if (!read_entry(elf, symbols->sh_offset, i, &symbol, sizeof symbol)) {
            return false;
        }
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < strings->sh_size &&
            !visit(context,
                   (pg_elf_function){symbol.st_value, symbol.st_size, names + symbol.st_name},
                   ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)) {
            return false;
        }
    }
    return true;
}

static bool visit_symbols(const pg_elf *elf, unsigned table_type, symbol_visitor *visit,
                          void *context) {
    ElfW(Ehdr) header = header_of(elf);
    for (size_t i = 0; i < header.e_shnum; i++) {
        ElfW(Shdr) section, strings;
        if (!read_entry(elf, header.e_shoff, i, &section, sizeof section)) {
            return false;
        }
        if (section.sh_type == table_type &&
            !(read_entry(elf, header.e_shoff, section.sh_link, &strings, sizeof strings) &&
              visit_table(elf, &section, &strings, visit, context))) {
            return false;
        }
    }
    return true;
}

static bool keep_if_named(void *context, pg_elf_function symbol, bool is_function) {
    (void)is_function;
    pg_elf_function *wanted = context;
    bool is_wanted = strcmp(symbol.name, wanted->name) == 0;
    *wanted = is_wanted ? symbol : *wanted;
    return !is_wanted;
}

pg_elf_function pg_elf_export(const pg_elf *elf, const char *name) {
    pg_elf_function wanted = {.name = name};
    visit_symbols(elf, SHT_DYNSYM, keep_if_named, &wanted);
    return wanted;
}

static bool add_function(void *context, pg_elf_function symbol, bool is_function) {
    pg_elf *elf = context;
    if (!is_function || symbol.size == 0) {
        return true;
    }
    pg_elf_function *grown = pg_grow(elf->functions, elf->function_count, sizeof *grown);
    if (grown) {
        elf->functions = grown;
        grown[elf->function_count++] = symbol;
    }
    return grown != NULL;
}

/* Among aliases the last is used, so that malloc wins over __libc_malloc. */
static int compare_functions(const void *left, const void *right) {
    const pg_elf_function *a = left, *b = right;
    int order = PG_COMPARE(a->start, b->start);
    order = order ? order : PG_COMPARE(strlen(b->name), strlen(a->name));
    return order ? order : strcmp(a->name, b->name);
}

bool pg_elf_read_functions(pg_elf *elf) {
    bool is_whole = visit_symbols(elf, SHT_SYMTAB, add_function, elf) &&
                    visit_symbols(elf, SHT_DYNSYM, add_function, elf);
    if (elf->functions) {
        qsort(elf->functions, elf->function_count, sizeof *elf->functions, compare_functions);
    }
    return is_whole;
}

static bool read_headers(pg_elf *elf) {
    ElfW(Ehdr) header = header_of(elf);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ehsize != sizeof header) {
        return false;
    }
    ElfW(Phdr) segment;
    for (size_t i = 0; read_segment(elf, i, &segment); i++) {
        const void *notes = part(elf, segment.p_offset, segment.p_filesz);
        if (segment.p_type == PT_NOTE && notes) {
            pg_elf_build_id(notes, segment.p_filesz, segment.p_align, elf->build_id);
        }
    }
    return true;
}

bool pg_elf_open(pg_elf *elf, const char *path) {
    *elf = (pg_elf){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    struct stat facts;
    void *bytes = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode)
                      ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED) {
        return false;
    }
    elf->bytes = bytes;
    elf->size = (size_t)facts.st_size;
    elf->inode = facts.st_ino;
    elf->changed_at = facts.st_ctime;
    return read_headers(elf);
}

void pg_elf_close(pg_elf *elf) {
    if (elf->bytes) {
        munmap((void *)elf->bytes, elf->size);
    }
    free(elf->functions);
    *elf = (pg_elf){0};
}

const pg_elf_function *pg_elf_function_at(const pg_elf *elf, uint64_t address) {
    size_t low = 0, high = elf->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (elf->functions[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const pg_elf_function *nearest = low ? &elf->functions[low - 1] : NULL;
    return nearest && address - nearest->start < nearest->size ? nearest : NULL;
}
