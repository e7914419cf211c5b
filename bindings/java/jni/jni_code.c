/* The table of the JVM's generated code, as JVMTI reports it. */
#define _GNU_SOURCE
#include "jni_code.h"

#include <jvmticmlr.h>

#include "sampler/collector.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A line of a method, and the scope into which that is inlined. */
typedef struct scope {
    const pj_method *method;
    int line;
    pg_id caller;
} scope;

/* A range of instructions with one scope, from the previous range's end to this offset. */
typedef struct range {
    uint32_t end;
    pg_id scope;
} range;

/* A compiled method, or one of the JVM's own routines. */
typedef struct blob {
    uint64_t start, end;
    const pj_method *method;
    char *routine;
    scope *scopes;
    range *ranges;
    size_t scope_count, range_count;
} blob;

static JavaVM *machine;
static bool is_watching;
/* A tsearch tree, under the collector's lock. */
static void *blobs;

/* Orders by address. Blobs that overlap compare equal, so any address within one finds it. */
static int compare_blobs(const void *left, const void *right) {
    const blob *a = left, *b = right;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

static blob *find_blob(uint64_t start, uint64_t end) {
    blob **found = (blob **)tfind(&(blob){.start = start, .end = end}, &blobs, compare_blobs);
    return found ? *found : NULL;
}

static void free_blob(blob *old) {
    free(old->routine);
    free(old->scopes);
    free(old->ranges);
    free(old);
}

static void remove_blobs(uint64_t start, uint64_t end) {
    for (blob *old; (old = find_blob(start, end));) {
        tdelete(old, &blobs, compare_blobs);
        free_blob(old);
    }
}

/* JVMTI reports routines one by one, and also the area that holds them. Keep the routines. */
static void add_blob(blob *added) {
    pg_collector_lock();
    const blob *old = find_blob(added->start, added->end);
    bool is_area =
        old && old->routine && added->routine && added->end - added->start > old->end - old->start;
    if (!is_area) {
        remove_blobs(added->start, added->end);
    }
    bool is_added = !is_area && added->end > added->start && tsearch(added, &blobs, compare_blobs);
    pg_collector_unlock();
    if (!is_added) {
        free_blob(added);
    }
}

static blob *new_blob(const void *start, jint size) {
    blob *made = calloc(1, sizeof *made);
    if (made) {
        made->start = (uintptr_t)start;
        made->end = made->start + (uint64_t)size;
    }
    return made;
}

/* Neighbouring instructions share most of their scopes, so only the latest are searched. */
static pg_id scope_in(blob *code, scope wanted) {
    enum { SEARCHED = 64 };
    for (size_t i = code->scope_count; i > 0 && code->scope_count - i < SEARCHED; i--) {
        const scope *known = &code->scopes[i - 1];
        if (known->method == wanted.method && known->line == wanted.line &&
            known->caller == wanted.caller) {
            return (pg_id)(i - 1);
        }
    }
    scope *grown = pg_grow(code->scopes, code->scope_count, sizeof *grown);
    if (!grown) {
        return PG_NONE;
    }
    code->scopes = grown;
    grown[code->scope_count] = wanted;
    return (pg_id)code->scope_count++;
}

static void add_range(blob *code, jvmtiEnv *jvmti, JNIEnv *env, const PCStackInfo *place) {
    range added = {(uint32_t)((uintptr_t)place->pc - code->start), PG_NONE};
    for (jint i = place->numstackframes; i > 0; i--) {
        const pj_method *method = pj_method_of(jvmti, env, place->methods[i - 1]);
        if (method) {
            int line = pj_method_line(method, place->bcis[i - 1]);
            added.scope = scope_in(code, (scope){method, line, added.scope});
        }
    }
    if (code->range_count > 0 && code->ranges[code->range_count - 1].scope == added.scope) {
        code->range_count--;
    }
    range *grown = pg_grow(code->ranges, code->range_count, sizeof *grown);
    if (grown) {
        code->ranges = grown;
        grown[code->range_count++] = added;
    }
}

static void JNICALL on_compiled(jvmtiEnv *jvmti, jmethodID id, jint size, const void *start,
                                jint map_length, const jvmtiAddrLocationMap *map,
                                const void *records) {
    (void)map_length, (void)map;
    JNIEnv *env = NULL;
    const pj_method *method = (*machine)->GetEnv(machine, (void **)&env, JNI_VERSION_1_8) == JNI_OK
                                  ? pj_method_of(jvmti, env, id)
                                  : NULL;
    blob *code = method ? new_blob(start, size) : NULL;
    if (!code) {
        return;
    }
    code->method = method;
    for (const jvmtiCompiledMethodLoadRecordHeader *each = records; each; each = each->next) {
        const jvmtiCompiledMethodLoadInlineRecord *inlining = (const void *)each;
        for (jint i = 0; each->kind == JVMTI_CMLR_INLINE_INFO && i < inlining->numpcs; i++) {
            add_range(code, jvmti, env, &inlining->pcinfo[i]);
        }
    }
    add_blob(code);
}

/* Reads the pending samples before it forgets a compiled method, so that they get its name. */
static void JNICALL on_discarded(jvmtiEnv *jvmti, jmethodID id, const void *start) {
    (void)jvmti;
    pg_collect();
    pg_collector_lock();
    const blob *old = find_blob((uintptr_t)start, (uintptr_t)start + 1);
    if (old && old->method && old->method->id == id) {
        remove_blobs(old->start, old->end);
    }
    pg_collector_unlock();
}

static void JNICALL on_routine(jvmtiEnv *jvmti, const char *name, const void *start, jint size) {
    (void)jvmti;
    blob *code = new_blob(start, size);
    if (code && (code->routine = strdup(name))) {
        add_blob(code);
    } else {
        free(code);
    }
}

static pg_id scope_at(const blob *code, uint64_t address) {
    size_t first = 0, last = code->range_count;
    while (first < last) {
        size_t middle = (first + last) / 2;
        if (code->start + code->ranges[middle].end > address) {
            last = middle;
        } else {
            first = middle + 1;
        }
    }
    return first < code->range_count ? code->ranges[first].scope : PG_NONE;
}

static void push(pg_stack *stack, const char *module, pg_frame frame) {
    frame.module = pg_profile_module(stack->profile, &(pg_module){.path = module});
    pg_stack_push(stack, frame);
}

static void push_compiled(pg_stack *stack, const blob *code, uint64_t address) {
    pg_id id = scope_at(code, address);
    scope each = id == PG_NONE ? (scope){code->method, 0, PG_NONE} : code->scopes[id];
    for (;; each = code->scopes[each.caller]) {
        push(stack, "[java]",
             (pg_frame){.function = each.method->name,
                        .file = each.method->file,
                        .line = each.line,
                        .is_inlined = each.caller != PG_NONE});
        if (each.caller == PG_NONE) {
            return;
        }
    }
}

static bool push_frames(pg_stack *stack, const pg_sample *sample, uint64_t address,
                        uint64_t frame_pointer) {
    if (!is_watching) {
        pg_profile_warn(stack->profile, "Java methods have no names, because this JVM does not "
                                        "report its compiled code through JVMTI.");
    }
    const blob *code = find_blob(address, address + 1);
    if (!code) {
        return false;
    }
    bool keeps_frames = pj_hotspot_keeps_frame_pointers();
    if (!keeps_frames) {
        pg_profile_warn(stack->profile, PG_JAVA_LACKS_CALLERS);
    }
    if (code->method) {
        push_compiled(stack, code, address);
        return keeps_frames;
    }
    bool is_interpreter = strcmp(code->routine, "Interpreter") == 0;
    if (is_interpreter && stack->depth > 0 && !pg_sample_word(sample, frame_pointer)) {
        return false; /* its method is beyond the copy of the stack */
    }
    const char *method = is_interpreter ? pj_interpreted_method(sample, frame_pointer) : NULL;
    push(stack, method ? "[java]" : "[jvm]",
         (pg_frame){.function = method ? method : code->routine});
    return keeps_frames || is_interpreter || strcmp(code->routine, "call_stub") == 0;
}

static bool subscribe(jvmtiEnv *jvmti) {
    static const jvmtiEvent events[] = {JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                        JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                        JVMTI_EVENT_COMPILED_METHOD_UNLOAD};
    jvmtiCapabilities wanted = {.can_generate_compiled_method_load_events = 1,
                                .can_get_source_file_name = 1,
                                .can_get_line_numbers = 1};
    jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = on_compiled,
                                     .CompiledMethodUnload = on_discarded,
                                     .DynamicCodeGenerated = on_routine};
    bool is_done = (*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE &&
                   (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) == 0;
    for (size_t i = 0; is_done && i < sizeof events / sizeof *events; i++) {
        is_done = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL) == 0;
    }
    return is_done && (*jvmti)->GenerateEvents(jvmti, events[0]) == JVMTI_ERROR_NONE &&
           (*jvmti)->GenerateEvents(jvmti, events[1]) == JVMTI_ERROR_NONE;
}

void pj_watch_code(JNIEnv *env) {
    static const pg_runtime runtime = {push_frames};
    jvmtiEnv *jvmti = NULL;
    if ((*env)->GetJavaVM(env, &machine) == JNI_OK &&
        (*machine)->GetEnv(machine, (void **)&jvmti, JVMTI_VERSION_1_0) == JNI_OK) {
        pj_hotspot_learn(jvmti);
        is_watching = subscribe(jvmti);
    }
    pg_set_runtime(&runtime);
}
