/* Reads a file's headers, trusting none of their offsets, and hands the rest to libdw. */
#define _GNU_SOURCE
#include "profile/elf_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define BY_BUILD_ID "/usr/lib/debug/.build-id/%.2s/%s.debug"

static void spell_build_id(const unsigned char *bytes, size_t size, char text[PG_BUILD_ID_SIZE]) {
    for (size_t i = 0; i < size && i < PG_BUILD_ID_SIZE / 2; i++) {
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    }
}

void pg_elf_build_id(const void *notes, size_t size, size_t alignment,
                     char build_id[PG_BUILD_ID_SIZE]) {
    const unsigned char *bytes = notes;
    uint64_t mask = alignment == 8 ? 7 : 3;
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, bytes + at, sizeof note);
        uint64_t name = at + sizeof note, value = (name + note.n_namesz + mask) & ~mask;
        if (value + note.n_descsz > size) {
            return;
        }
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(bytes + name, "GNU", sizeof "GNU") == 0) {
            spell_build_id(bytes + value, note.n_descsz, build_id);
        }
        at = (value + note.n_descsz + mask) & ~mask;
    }
}

static bool read_entry(const pg_elf *elf, Elf64_Shdr table, size_t index, void *entry,
                       size_t size) {
    return index < table.sh_size / size &&
           pg_copy_read(&elf->copy, table.sh_offset + index * size, entry, size);
}

static const char *text_at(const pg_elf *elf, uint64_t offset) {
    char byte = 1;
    for (uint64_t at = offset; byte && pg_copy_read(&elf->copy, at, &byte, 1); at++) {
    }
    return byte ? "" : (const char *)elf->copy.bytes + offset;
}

static bool read_segment(const pg_elf *elf, size_t index, Elf64_Phdr *segment) {
    return index < elf->header.e_phnum &&
           pg_copy_read(&elf->copy, elf->header.e_phoff + index * sizeof *segment, segment,
                        sizeof *segment);
}

static bool read_section(const pg_elf *elf, size_t index, Elf64_Shdr *section) {
    return index < elf->header.e_shnum &&
           pg_copy_read(&elf->copy, elf->header.e_shoff + index * sizeof *section, section,
                        sizeof *section);
}

bool pg_elf_module(const pg_elf *elf, uint64_t offset, uint64_t size, pg_module *module) {
    Elf64_Phdr segment;
    for (size_t i = 0; read_segment(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            segment.p_offset < offset + size && offset < segment.p_offset + segment.p_filesz) {
            memcpy(module->build_id, elf->build_id, sizeof module->build_id);
            module->start = segment.p_vaddr;
            module->size = segment.p_memsz;
            module->file_offset = segment.p_offset;
            return true;
        }
    }
    return false;
}

Elf64_Shdr pg_elf_section(const pg_elf *elf, const char *name) {
    Elf64_Shdr names = {0}, section;
    read_section(elf, elf->header.e_shstrndx, &names);
    for (size_t i = 0; read_section(elf, i, &section); i++) {
        if (strcmp(text_at(elf, names.sh_offset + section.sh_name), name) == 0) {
            return section;
        }
    }
    return (Elf64_Shdr){0};
}

pg_elf_function pg_elf_export(const pg_elf *elf, const char *name) {
    Elf64_Shdr symbols = pg_elf_section(elf, ".dynsym"), names = pg_elf_section(elf, ".dynstr");
    Elf64_Sym symbol;
    for (size_t i = 0; read_entry(elf, symbols, i, &symbol, sizeof symbol); i++) {
        if (symbol.st_shndx != SHN_UNDEF &&
            strcmp(text_at(elf, names.sh_offset + symbol.st_name), name) == 0) {
            return (pg_elf_function){symbol.st_value, symbol.st_size, name};
        }
    }
    return (pg_elf_function){.name = name};
}

/* The address of the pointer through which a stub jumps, or 0. */
static uint64_t slot_of_stub(const pg_elf *elf, Elf64_Shdr stubs, uint64_t at) {
#ifdef __aarch64__
    uint32_t code[2] = {0};
    pg_copy_read(&elf->copy, stubs.sh_offset + at, code, sizeof *code);
    at += code[0] == 0xd503245f ? sizeof *code : 0; /* bti c */
    for (; at < stubs.sh_size && pg_copy_read(&elf->copy, stubs.sh_offset + at, code, sizeof code);
         at -= sizeof *code) {
        if ((code[0] & 0x9f00001f) == 0x90000010) { /* adrp x16, then ldr x17 */
            uint64_t pages = (code[0] >> 3 & 0x1ffffc) | (code[0] >> 29 & 3);
            pages = (pages ^ 0x100000) - 0x100000;
            return (((stubs.sh_addr + at) >> 12) + pages) * 4096 + (code[1] >> 7 & 0x7ff8);
        }
    }
#else
    unsigned char code[16];
    size_t size = stubs.sh_entsize == 8 ? 8 : sizeof code;
    at -= at % size;
    for (size_t i = 0; i + 6 <= size && pg_copy_read(&elf->copy, stubs.sh_offset + at, code, size);
         i++) {
        if (code[i] == 0xff && code[i + 1] == 0x25) { /* jmp *distance(%rip) */
            int32_t distance;
            memcpy(&distance, code + i + 2, sizeof distance);
            return stubs.sh_addr + at + i + 6 + (uint64_t)distance;
        }
    }
#endif
    return 0;
}

static void find_target(const pg_elf *elf, const char *table, uint64_t slot,
                        pg_elf_function *target) {
    Elf64_Shdr relocations = pg_elf_section(elf, table);
    Elf64_Rela each;
    Elf64_Sym symbol;
    for (size_t i = 0; read_entry(elf, relocations, i, &each, sizeof each); i++) {
        size_t number = ELF64_R_SYM(each.r_info);
        if (each.r_offset != slot) {
            continue;
        }
        target->start = (uint64_t)each.r_addend;
        if (number &&
            read_entry(elf, pg_elf_section(elf, ".dynsym"), number, &symbol, sizeof symbol)) {
            target->name = text_at(elf, pg_elf_section(elf, ".dynstr").sh_offset + symbol.st_name);
        }
    }
}

bool pg_elf_stub(const pg_elf *elf, uint64_t address, pg_elf_function *target) {
    static const char *const sections[][2] = {
        {".plt", ".rela.plt"}, {".plt.sec", ".rela.plt"}, {".plt.got", ".rela.dyn"}};
    *target = (pg_elf_function){0};
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        Elf64_Shdr stubs = pg_elf_section(elf, sections[i][0]);
        if (address - stubs.sh_addr < stubs.sh_size) {
            find_target(elf, sections[i][1], slot_of_stub(elf, stubs, address - stubs.sh_addr),
                        target);
            return true;
        }
    }
    return false;
}

static bool open_vdso(pg_file_copy *copy) {
    const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
    return pg_copy_of_memory(copy, vdso,
                             vdso ? vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr) : 0);
}

pg_elf *pg_elf_open(const char *path) {
    pg_elf *elf = calloc(1, sizeof *elf);
    if (!elf || !(path ? pg_copy_open(&elf->copy, path) : open_vdso(&elf->copy)) ||
        !pg_copy_read(&elf->copy, 0, &elf->header, sizeof elf->header) ||
        memcmp(elf->header.e_ident, ELFMAG, SELFMAG) != 0) {
        pg_elf_close(elf);
        return NULL;
    }
    elf->is_32_bit = elf->header.e_ident[EI_CLASS] != ELFCLASS64;
    if (elf->is_32_bit) {
        elf->header = (Elf64_Ehdr){0};
    }
    Elf64_Phdr segment;
    for (size_t i = 0; read_segment(elf, i, &segment); i++) {
        if (segment.p_type == PT_NOTE &&
            pg_copy_fetch(&elf->copy, segment.p_offset, segment.p_filesz)) {
            pg_elf_build_id(elf->copy.bytes + segment.p_offset, segment.p_filesz, segment.p_align,
                            elf->build_id);
        }
    }
    return elf;
}

static bool fetch_section(const pg_elf *elf, Elf64_Shdr section) {
    return section.sh_type == SHT_NOBITS ||
           pg_copy_fetch(&elf->copy, section.sh_offset, section.sh_size);
}

/* libdw reads the copy as it finds it, so all that it may look at must be there beforehand. Only
 * sections tell where that is. */
static bool fetch_for_unwinding(const pg_elf *elf) {
    const Elf64_Ehdr *header = &elf->header;
    Elf64_Shdr names;
    if (!read_section(elf, header->e_shstrndx, &names)) {
        return pg_copy_fetch(&elf->copy, 0, elf->copy.size);
    }
    return pg_copy_fetch(&elf->copy, header->e_shoff, header->e_shnum * sizeof names) &&
           fetch_section(elf, names) && fetch_section(elf, pg_elf_section(elf, ".eh_frame")) &&
           fetch_section(elf, pg_elf_section(elf, ".eh_frame_hdr"));
}

/* All but the program's own code and data. Only once, because libdw changes the headers. */
static bool fetch_for_naming(pg_elf *elf) {
    Elf64_Shdr section;
    for (size_t i = 0; !elf->has_names && read_section(elf, i, &section); i++) {
        if ((section.sh_type != SHT_PROGBITS || !(section.sh_flags & SHF_ALLOC)) &&
            !fetch_section(elf, section)) {
            return false;
        }
    }
    elf->has_names = true;
    return true;
}

static int give_bytes(void *module, void **context, const char *name, uint64_t base, char **path,
                      void **handle) {
    (void)module, (void)name, (void)base, (void)path;
    const pg_elf *elf = *context;
    *handle = pg_dw.elf_memory(elf->copy.bytes, elf->copy.size);
    return -1;
}

/* libdw would map the file that it is given, and its own search asks debuginfod servers. */
static int give_no_file(void *module, void **context, const char *name, uint64_t base,
                        const char *own_path, const char *link, uint32_t checksum, char **found) {
    (void)module, (void)context, (void)name, (void)base;
    (void)own_path, (void)link, (void)checksum, (void)found;
    return -1;
}

static void *open_in_libdw(pg_elf *elf) {
    static const pg_dwfl_callbacks callbacks = {.find_elf = give_bytes,
                                                .find_debuginfo = give_no_file};
    if (elf->session || elf->is_32_bit || !fetch_for_unwinding(elf) ||
        !(elf->session = pg_dw.dwfl_begin(&callbacks))) {
        return elf->module;
    }
    Elf64_Phdr first = {0};
    for (size_t i = 0; first.p_type != PT_LOAD && read_segment(elf, i, &first); i++) {
    }
    elf->module =
        pg_dw.dwfl_report_module(elf->session, "", first.p_vaddr & -first.p_align, INT64_MAX);
    pg_dw.dwfl_report_end(elf->session, NULL, NULL);
    void **context = NULL;
    if (pg_dw.dwfl_module_info(elf->module, &context, NULL, NULL, NULL, NULL, NULL, NULL)) {
        *context = elf;
    }
    return elf->module;
}

/* dwz's common file has no segments. So its build ID is read from a section, and libdw opens it as
 * bare DWARF and not as a module. */
static pg_elf *open_common_file(const char *path, const char *build_id) {
    pg_elf *common = pg_elf_open(path);
    Elf64_Shdr notes = common ? pg_elf_section(common, ".note.gnu.build-id") : (Elf64_Shdr){0};
    if (notes.sh_size && pg_copy_fetch(&common->copy, notes.sh_offset, notes.sh_size)) {
        pg_elf_build_id(common->copy.bytes + notes.sh_offset, notes.sh_size, notes.sh_addralign,
                        common->build_id);
        if (strcmp(common->build_id, build_id) == 0 && fetch_for_naming(common)) {
            pg_copy_set_path(&common->copy, path); /* which gives up its descriptor */
            common->copy.path = NULL;
            common->image = pg_dw.elf_memory(common->copy.bytes, common->copy.size);
            common->dwarf = pg_dw.dwarf_begin_elf(common->image, 0, NULL);
            return common;
        }
    }
    pg_elf_close(common);
    return NULL;
}

/* dwz moves what files have in common to another. The link is its path and then its build ID. */
static void follow_common_link(pg_elf *elf, const char *path) {
    Elf64_Shdr section = pg_elf_section(elf, ".gnu_debugaltlink");
    const char *link = section.sh_size ? text_at(elf, section.sh_offset) : "";
    size_t length = strlen(link) + 1;
    if (!link[0] || length >= section.sh_size ||
        !pg_copy_fetch(&elf->copy, section.sh_offset, section.sh_size)) {
        return;
    }
    char build_id[PG_BUILD_ID_SIZE] = "", real[PATH_MAX], paths[2][2 * PATH_MAX];
    spell_build_id((const unsigned char *)link + length, section.sh_size - length, build_id);
    path = realpath(path, real) ? real : path;
    int folder = link[0] == '/' ? 0 : (int)(pg_module_name(path) - path);
    snprintf(paths[0], sizeof *paths, BY_BUILD_ID, build_id, build_id + 2);
    snprintf(paths[1], sizeof *paths, "%.*s%s", folder, path, link);
    /* Erase the link in our copy, or libdw would follow it too, and map a file of any build. */
    memset(elf->copy.bytes + section.sh_offset, 0, section.sh_size);
    for (size_t i = 0; !elf->common && i < sizeof paths / sizeof *paths; i++) {
        elf->common = open_common_file(paths[i], build_id);
    }
    void *dwarf = elf->common ? pg_dw.dwfl_module_getdwarf(elf->module, &(uint64_t){0}) : NULL;
    if (dwarf) {
        pg_dw.dwarf_setalt(dwarf, elf->common->dwarf);
    }
}

static pg_elf *open_debug_file(const pg_elf *elf) {
    char paths[4][PATH_MAX];
    const char *path = elf->copy.path;
    int folder = (int)(pg_module_name(path) - path);
    Elf64_Shdr section = pg_elf_section(elf, ".gnu_debuglink");
    const char *link = section.sh_size ? text_at(elf, section.sh_offset) : "";
    snprintf(paths[0], PATH_MAX, BY_BUILD_ID, elf->build_id, elf->build_id + 2);
    snprintf(paths[1], PATH_MAX, "%.*s%s", folder, path, link);
    snprintf(paths[2], PATH_MAX, "%.*s.debug/%s", folder, path, link);
    snprintf(paths[3], PATH_MAX, "/usr/lib/debug%.*s%s", folder, path, link);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        pg_elf *debug = strcmp(paths[i], path) != 0 ? pg_elf_open(paths[i]) : NULL;
        if (debug && strcmp(debug->build_id, elf->build_id) == 0 && open_in_libdw(debug) &&
            fetch_for_naming(debug)) {
            pg_copy_set_path(&debug->copy, paths[i]); /* which gives up its descriptor */
            debug->copy.path = NULL;
            follow_common_link(debug, paths[i]);
            return debug;
        }
        pg_elf_close(debug);
    }
    return NULL;
}

bool pg_elf_load_names(pg_elf *elf) {
    if (!pg_copy_is_intact(&elf->copy) || !open_in_libdw(elf) || !fetch_for_naming(elf)) {
        return false;
    }
    if (pg_elf_section(elf, ".debug_info").sh_size) {
        follow_common_link(elf, elf->copy.path);
    } else if (!elf->debug && elf->build_id[0]) {
        elf->debug = open_debug_file(elf);
    }
    return true;
}

/* libdw works the rules out anew each time, and samples meet the same addresses again and again. */
enum { KNOWN_RULES = 1021 };
struct pg_known_rules {
    uint64_t address;
    void *rules;
};

void *pg_elf_unwind_rules(pg_elf *elf, uint64_t address) {
    if (!elf->rules && !(elf->rules = calloc(KNOWN_RULES, sizeof *elf->rules))) {
        return NULL;
    }
    struct pg_known_rules *known = &elf->rules[address % KNOWN_RULES];
    if (known->address == address) {
        return known->rules;
    }
    free(known->rules);
    *known = (struct pg_known_rules){address, NULL};
    void *module = pg_copy_is_intact(&elf->copy) ? open_in_libdw(elf) : NULL;
    uint64_t bias = 0;
    void *table = module ? pg_dw.dwfl_module_eh_cfi(module, &bias) : NULL;
    /* libdw opens all debug information to get at .debug_frame. Samples wait for that, so it is the
     * last resort. */
    if (pg_dw.dwarf_cfi_addrframe(table, address - bias, &known->rules) != 0 && module &&
        !elf->is_go && pg_elf_section(elf, ".debug_frame").sh_size && fetch_for_naming(elf)) {
        elf->has_kept_samples_waiting = true;
        table = pg_dw.dwfl_module_dwarf_cfi(module, &bias);
        pg_dw.dwarf_cfi_addrframe(table, address - bias, &known->rules);
    }
    return known->rules;
}

void pg_elf_close(pg_elf *elf) {
    if (!elf) {
        return;
    }
    for (size_t i = 0; elf->rules && i < KNOWN_RULES; i++) {
        free(elf->rules[i].rules);
    }
    if (elf->session) {
        pg_dw.dwfl_end(elf->session);
    }
    if (elf->image) {
        pg_dw.dwarf_end(elf->dwarf);
        pg_dw.elf_end(elf->image);
    }
    pg_elf_close(elf->common);
    pg_elf_close(elf->debug);
    pg_copy_close(&elf->copy);
    free(elf->rules);
    free(elf);
}
