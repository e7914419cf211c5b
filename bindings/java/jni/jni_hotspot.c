/* JVMTI names compiled code only. An interpreted method is found from its frame in the sample's
 * copy of the stack, by the offsets that HotSpot exports. A frame may be half built, so every read
 * is one that can fail. */
#define _GNU_SOURCE
#include "jni_code.h"

#include "sampler/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONSTANT_PART, POOL, NAME_INDEX, HOLDER, HOLDERS_POOL, CLASS_NAME, LENGTH, BODY, FIELDS };
static const char *const field_names[FIELDS][2] = {
    [CONSTANT_PART] = {"Method", "_constMethod"},
    [POOL] = {"ConstMethod", "_constants"},
    [NAME_INDEX] = {"ConstMethod", "_name_index"},
    [HOLDER] = {"ConstantPool", "_pool_holder"},
    [HOLDERS_POOL] = {"InstanceKlass", "_constants"},
    [CLASS_NAME] = {"Klass", "_name"},
    [LENGTH] = {"Symbol", "_length"},
    [BODY] = {"Symbol", "_body"},
};

static void *jvm;
static uint64_t offsets[FIELDS], pool_size;
static bool knows_methods, keeps_frame_pointers;

static uint64_t word_at(uint64_t address) {
    uint64_t word = 0;
    return pg_memory_read(getpid(), address, &word, sizeof word) ? word : 0;
}

/* These read the JVM's static data, which is always there. */
static uint64_t static_word(uint64_t address) {
    uint64_t word = 0;
    if (address) {
        memcpy(&word, (const void *)(uintptr_t)address, sizeof word);
    }
    return word;
}

static uint64_t exported(const char *name) {
    return static_word((uintptr_t)dlsym(jvm, name));
}

static const char *static_text(uint64_t address) {
    return (const char *)(uintptr_t)static_word(address);
}

/* A column of the field's row in the table of fields. Gives false if there is no such row. */
static bool field_fact(const char *type, const char *field, const char *column, uint64_t *fact) {
    uint64_t type_name = exported("gHotSpotVMStructEntryTypeNameOffset");
    uint64_t field_name = exported("gHotSpotVMStructEntryFieldNameOffset");
    uint64_t stride = exported("gHotSpotVMStructEntryArrayStride");
    for (uint64_t row = exported("gHotSpotVMStructs"); row && static_text(row + type_name);
         row += stride) {
        if (strcmp(static_text(row + type_name), type) == 0 &&
            strcmp(static_text(row + field_name), field) == 0) {
            *fact = static_word(row + exported(column));
            return true;
        }
    }
    return false;
}

static bool offset_of(const char *type, const char *field, uint64_t *offset) {
    return field_fact(type, field, "gHotSpotVMStructEntryOffsetOffset", offset);
}

static bool address_of(const char *type, const char *field, uint64_t *address) {
    return field_fact(type, field, "gHotSpotVMStructEntryAddressOffset", address);
}

static uint64_t size_of(const char *type) {
    uint64_t type_name = exported("gHotSpotVMTypeEntryTypeNameOffset");
    uint64_t stride = exported("gHotSpotVMTypeEntryArrayStride");
    for (uint64_t row = exported("gHotSpotVMTypes"); row && static_text(row + type_name);
         row += stride) {
        if (strcmp(static_text(row + type_name), type) == 0) {
            return static_word(row + exported("gHotSpotVMTypeEntrySizeOffset"));
        }
    }
    return 0;
}

static bool is_flag_on(const char *wanted) {
    const char *type = size_of("JVMFlag") ? "JVMFlag" : "Flag";
    uint64_t all = 0, count = 0, name = 0, value = 0, size = size_of(type);
    if (!address_of(type, "flags", &all) || !address_of(type, "numFlags", &count) ||
        !offset_of(type, "_name", &name) || !offset_of(type, "_addr", &value)) {
        return false;
    }
    for (uint64_t i = 0, flag = static_word(all); i < static_word(count); i++, flag += size) {
        if (static_text(flag + name) && strcmp(static_text(flag + name), wanted) == 0) {
            return *static_text(flag + value) != 0;
        }
    }
    return false;
}

void pj_hotspot_learn(jvmtiEnv *jvmti) {
    Dl_info library;
    if (sizeof(void *) != sizeof(uint64_t) ||
        !dladdr((void *)(*jvmti)->GetVersionNumber, &library) ||
        !(jvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
        return;
    }
    pool_size = size_of("ConstantPool");
    knows_methods = pool_size > 0;
    for (size_t i = 0; i < FIELDS; i++) {
        knows_methods &= offset_of(field_names[i][0], field_names[i][1], &offsets[i]);
    }
    keeps_frame_pointers = is_flag_on("PreserveFramePointer");
}

bool pj_hotspot_keeps_frame_pointers(void) {
    return keeps_frame_pointers;
}

enum { SYMBOL_SIZE = 1024 };

static bool read_symbol(uint64_t symbol, char text[SYMBOL_SIZE]) {
    uint16_t length = 0;
    bool has_length = pg_memory_read(getpid(), symbol + offsets[LENGTH], &length, sizeof length);
    length = length < SYMBOL_SIZE ? length : SYMBOL_SIZE - 1;
    text[length] = '\0';
    return has_length && pg_memory_read(getpid(), symbol + offsets[BODY], text, length);
}

/* Gives NULL unless the address is a method, whose class and constant pool point at each other. */
static char *read_name(uint64_t method) {
    uint64_t constant_part = word_at(method + offsets[CONSTANT_PART]);
    uint64_t pool = word_at(constant_part + offsets[POOL]);
    uint64_t holder = word_at(pool + offsets[HOLDER]);
    uint16_t index = 0;
    char holder_name[SYMBOL_SIZE], name[SYMBOL_SIZE];
    bool is_read =
        pool && word_at(holder + offsets[HOLDERS_POOL]) == pool &&
        pg_memory_read(getpid(), constant_part + offsets[NAME_INDEX], &index, sizeof index) &&
        read_symbol(word_at(holder + offsets[CLASS_NAME]), holder_name) &&
        read_symbol(word_at(pool + pool_size + index * sizeof pool), name);
    return is_read ? pj_method_name(holder_name, name) : NULL;
}

const char *pj_interpreted_method(const pg_sample *sample, uint64_t frame_pointer) {
    /* The slot is the same on x86-64 and aarch64. A name is kept only for a while, because a class
     * may be unloaded and its memory used again. */
    enum { SLOTS_BELOW = 3, REMEMBERED = 1024, KEPT_NS = 1000000000 };
    static struct remembered {
        uint64_t method;
        int64_t read_at;
        char *name;
    } names[REMEMBERED];
    uint64_t method = pg_sample_word(sample, frame_pointer - SLOTS_BELOW * sizeof method);
    if (!knows_methods || !method) {
        return NULL;
    }
    struct remembered *known = &names[pg_hash(&method, sizeof method) % REMEMBERED];
    if (known->method != method || sample->time - known->read_at > KEPT_NS) {
        free(known->name);
        *known = (struct remembered){method, sample->time, read_name(method)};
    }
    return known->name;
}
