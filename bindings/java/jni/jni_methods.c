/* The names and lines of Java methods. */
#define _GNU_SOURCE
#include "jni_code.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const pj_method **methods;
static pg_index by_id;

char *pj_method_name(const char *holder, const char *method) {
    /* A hidden class, such as a lambda's, ends with an address that differs in each run. */
    const char *address = strstr(holder, ".0x") ? strstr(holder, ".0x") : strstr(holder, "+0x");
    int length = (int)(address ? (size_t)(address - holder) : strcspn(holder, ";"));
    char *name = NULL;
    if (asprintf(&name, "%.*s.%s", length, holder, method) < 0) {
        return NULL;
    }
    for (char *slash = name; (slash = strchr(slash, '/'));) {
        *slash = '.';
    }
    return name;
}

/* The path under the root of the sources. */
static char *file_of(const char *holder, const char *source) {
    const char *slash = strrchr(holder, '/');
    char *file = NULL;
    int length = slash ? (int)(slash + 1 - holder) : 0;
    return asprintf(&file, "%.*s%s", length, holder, source) < 0 ? NULL : file;
}

static void describe(jvmtiEnv *jvmti, JNIEnv *env, pj_method *method) {
    jclass holder = NULL;
    char *name = NULL, *signature = NULL, *source = NULL;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method->id, &holder) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetMethodName(jvmti, method->id, &name, NULL, NULL) == JVMTI_ERROR_NONE) {
        method->name = pj_method_name(signature + 1, name);
        if ((*jvmti)->GetSourceFileName(jvmti, holder, &source) == JVMTI_ERROR_NONE) {
            method->file = file_of(signature + 1, source);
        }
        if ((*jvmti)->GetLineNumberTable(jvmti, method->id, &method->line_count, &method->lines) !=
            JVMTI_ERROR_NONE) {
            method->line_count = 0;
        }
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)source);
    if (holder) {
        (*env)->DeleteLocalRef(env, holder);
    }
}

static bool has_id(const void *all, pg_id at, const void *id) {
    return ((const pj_method *const *)all)[at]->id == id;
}

/* The ID is a safe key, because HotSpot never reuses one. */
static const pj_method *find_or_add(jvmtiEnv *jvmti, JNIEnv *env, jmethodID id) {
    uintptr_t key = (uintptr_t)id;
    uint32_t hash = pg_hash(&key, sizeof key);
    size_t count = by_id.count;
    pg_id at = pg_index_find(&by_id, hash, has_id, (const void *)methods, id);
    if (at != PG_NONE) {
        return methods[at];
    }
    const pj_method **grown = (const pj_method **)pg_grow((void *)methods, count, sizeof(void *));
    methods = grown ? grown : methods;
    pj_method *method = grown ? calloc(1, sizeof *method) : NULL;
    if (!method || !pg_index_add(&by_id, hash)) {
        free(method);
        return NULL;
    }
    method->id = id;
    describe(jvmti, env, method);
    return methods[count] = method;
}

const pj_method *pj_method_of(jvmtiEnv *jvmti, JNIEnv *env, jmethodID id) {
    pthread_mutex_lock(&lock);
    const pj_method *method = find_or_add(jvmti, env, id);
    pthread_mutex_unlock(&lock);
    return method && method->name ? method : NULL;
}

int pj_method_line(const pj_method *method, jint index) {
    const jvmtiLineNumberEntry *nearest = NULL;
    for (jint i = 0; i < method->line_count; i++) {
        const jvmtiLineNumberEntry *entry = &method->lines[i];
        if (entry->start_location <= (index > 0 ? index : 0) &&
            (!nearest || entry->start_location > nearest->start_location)) {
            nearest = entry;
        }
    }
    return nearest ? nearest->line_number : 0;
}
