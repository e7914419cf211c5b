/* Reads a file's build ID and function symbols, trusting none of its offsets. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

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

static bool add_functions(pg_elf *elf, const ElfW(Shdr) * symbols, const ElfW(Shdr) * strings) {
    const char *names = (const char *)part(elf, strings->sh_offset, strings->sh_size);
    if (!names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0') {
        return false;
    }
    for (size_t i = 0; i < symbols->sh_size / sizeof(ElfW(Sym)); i++) {
        ElfW(Sym) symbol;
        if (!read_entry(elf, symbols->sh_offset, i, &symbol, sizeof symbol)) {
            return false;
        }
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_size == 0 || symbol.st_name >= strings->sh_size) {
            continue;
        }
        pg_elf_function *grown =
            pg_profile_grow(elf->functions, elf->function_count, sizeof *grown);
        if (!grown) {
            return false;
        }
        elf->functions = grown;
        grown[elf->function_count++] =
            (pg_elf_function){symbol.st_value, symbol.st_size, names + symbol.st_name};
    }
    return true;
}

/* Among aliases the last is used, so that malloc wins over __libc_malloc. */
static int compare_functions(const void *left, const void *right) {
    const pg_elf_function *a = left, *b = right;
    int order = PG_COMPARE(a->start, b->start);
    order = order ? order : PG_COMPARE(strlen(b->name), strlen(a->name));
    return order ? order : strcmp(a->name, b->name);
}

static bool read_tables(pg_elf *elf) {
    ElfW(Ehdr) header;
    if (!read_entry(elf, 0, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ehsize != sizeof header) {
        return false;
    }
    ElfW(Phdr) segment;
    for (size_t i = 0;
         i < header.e_phnum && read_entry(elf, header.e_phoff, i, &segment, sizeof segment); i++) {
        const void *notes = part(elf, segment.p_offset, segment.p_filesz);
        if (segment.p_type == PT_NOTE && notes) {
            pg_elf_build_id(notes, segment.p_filesz, segment.p_align, elf->build_id);
        }
    }
    for (size_t i = 0; i < header.e_shnum; i++) {
        ElfW(Shdr) section, strings;
        if (!read_entry(elf, header.e_shoff, i, &section, sizeof section)) {
            return false;
        }
        if ((section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) &&
            !(read_entry(elf, header.e_shoff, section.sh_link, &strings, sizeof strings) &&
              add_functions(elf, &section, &strings))) {
            return false;
        }
    }
    if (elf->functions) {
        qsort(elf->functions, elf->function_count, sizeof *elf->functions, compare_functions);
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
    return read_tables(elf);
}

void pg_elf_close(pg_elf *elf) {
    if (elf->bytes) {
        munmap((void *)elf->bytes, elf->size);
    }
    free(elf->functions);
    *elf = (pg_elf){0};
}

const char *pg_elf_function_at(const pg_elf *elf, uint64_t address) {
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
    return nearest && address - nearest->start < nearest->size ? nearest->name : NULL;
}
