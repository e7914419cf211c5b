/* Carries results and errors to Java as bytes, which Java decodes as real UTF-8. */
#include <stdlib.h>
#include <string.h>

#include "jni_support.h"

static void append(pj_pack *pack, const void *bytes, size_t size) {
    if (pack->failed || size == 0) {
        return;
    }
    if (size > pack->capacity - pack->size) {
        size_t capacity = 2 * (pack->size + size) + 256;
        char *grown = pack->size + size > INT32_MAX ? NULL : realloc(pack->bytes, capacity);
        if (grown == NULL) {
            pack->failed = true;
            return;
        }
        pack->bytes = grown;
        pack->capacity = capacity;
    }
    memcpy(pack->bytes + pack->size, bytes, size);
    pack->size += size;
}

void pj_pack_integer(pj_pack *pack, int64_t value) {
    append(pack, &value, sizeof value);
}

void pj_pack_real(pj_pack *pack, double value) {
    append(pack, &value, sizeof value);
}

void pj_pack_text(pj_pack *pack, const char *text) {
    size_t length = strlen(text);
    pj_pack_integer(pack, (int64_t)length);
    append(pack, text, length);
}

static void throw_out_of_memory(JNIEnv *env) {
    jclass type = (*env)->FindClass(env, "java/lang/OutOfMemoryError");
    if (type != NULL) {
        (*env)->ThrowNew(env, type, "no native memory for the result of a PAPI call");
    }
}

jbyteArray pj_finish(JNIEnv *env, pj_pack *pack) {
    jbyteArray array = NULL;
    if (pack->failed) {
        throw_out_of_memory(env);
    } else {
        array = (*env)->NewByteArray(env, (jsize)pack->size);
    }
    if (array != NULL) {
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)pack->size, (const jbyte *)pack->bytes);
    }
    free(pack->bytes);
    return array;
}

void pj_call(JNIEnv *env, jclass native, const char *name, const char *descriptor,
             jobject argument) {
    /* Looked up each time, because one copy of this library serves every class loader. */
    jmethodID method = (*env)->GetStaticMethodID(env, native, name, descriptor);
    if (method != NULL) {
        (*env)->CallStaticVoidMethod(env, native, method, argument);
        /* An exception is left to reach Java, but Java 8's -Xcheck:jni wants to see a check. */
        (*env)->ExceptionCheck(env);
    }
}

void pj_throw(JNIEnv *env, jclass native, const papigen_error *error) {
    pj_pack pack = {0};
    pj_pack_integer(&pack, error->code);
    pj_pack_text(&pack, error->name);
    pj_pack_text(&pack, error->call);
    pj_pack_text(&pack, error->event);
    pj_pack_text(&pack, error->cause);
    pj_pack_text(&pack, error->cure);
    pj_pack_text(&pack, error->message);
    jbyteArray packed = pj_finish(env, &pack);
    if (packed == NULL) {
        return;
    }
    pj_call(env, native, "fail", "([B)V", packed);
}
