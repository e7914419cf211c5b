/* Connects papi.Native to this library, and holds the native methods that are not generated. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "jni_code.h"
#include "jni_support.h"

/* build.sh gives each distinct build a soname of its own. */
#ifndef PJ_SONAME
#define PJ_SONAME "libpapijni.so"
#endif

static jbyteArray constants(JNIEnv *env, jclass native) {
    (void)native;
    size_t count = 0;
    const papigen_constant *all = papigen_constants(&count);
    pj_pack pack = {0};
    pj_pack_integer(&pack, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        pj_pack_text(&pack, all[i].name);
        pj_pack_integer(&pack, all[i].value);
        pj_pack_integer(&pack, all[i].defined);
        pj_pack_text(&pack, all[i].doc);
    }
    return pj_finish(env, &pack);
}

static jlong address_of(JNIEnv *env, jclass native, jobject buffer) {
    (void)native;
    return (jlong)(uintptr_t)(*env)->GetDirectBufferAddress(env, buffer);
}

static jint pointer_size(JNIEnv *env, jclass native) {
    (void)env;
    (void)native;
    return sizeof(void *);
}

/* A virtual thread cannot leave its carrier while this frame is on its stack. */
static void run_pinned(JNIEnv *env, jclass native, jobject work) {
    pj_call(env, native, "run", "(Ljava/lang/Runnable;)V", work);
}

/* Each class loader calls this, and only the first call does anything. */
static void watch_code(JNIEnv *env, jclass native) {
    (void)native;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool was_asked;
    pthread_mutex_lock(&lock);
    if (!was_asked) {
        was_asked = true;
        pj_watch_code(env);
    }
    pthread_mutex_unlock(&lock);
}

static const JNINativeMethod methods[] = {
    PJ_METHOD("constants", "()[B", constants),
    PJ_METHOD("addressOf", "(Ljava/nio/ByteBuffer;)J", address_of),
    PJ_METHOD("pointerSize", "()I", pointer_size),
    PJ_METHOD("runPinned", "(Ljava/lang/Runnable;)V", run_pinned),
    PJ_METHOD("watchCode", "()V", watch_code),
};

typedef bool register_function(JNIEnv *env, jclass native);

JNIEXPORT bool papigen_java_register(JNIEnv *env, jclass native) {
    jint count = sizeof methods / sizeof *methods;
    return (*env)->RegisterNatives(env, native, methods, count) == JNI_OK &&
           (*env)->RegisterNatives(env, native, pj_generated_methods, pj_generated_method_count) ==
               JNI_OK;
}

/* NativeLibrary names this file after the class, as in papi.Native.so, since a program may have
 * moved the class to another package. */
static jclass find_native_class(JNIEnv *env) {
    Dl_info self;
    const char *file = dladdr(methods, &self) ? strrchr(self.dli_fname, '/') : NULL;
    const char *suffix = file ? strrchr(file, '.') : NULL;
    if (!suffix) {
        return NULL;
    }
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)(suffix - file - 1), file + 1);
    for (char *dot = name; (dot = strchr(dot, '.'));) {
        *dot = '/';
    }
    return (*env)->FindClass(env, name);
}

/* The JVM gives each class loader its own copy of this library, but there is only one libpapi, and
 * two cores would not share their locks. So every loader is served by the first copy. */
JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    (void)reserved;
    JNIEnv *env = NULL;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK) {
        return JNI_ERR;
    }
    jclass native = find_native_class(env);
    void *first_copy = dlopen(PJ_SONAME, RTLD_NOW | RTLD_NOLOAD);
    if (native == NULL || first_copy == NULL) {
        return JNI_ERR;
    }
    register_function *connect = (register_function *)dlsym(first_copy, "papigen_java_register");
    return connect != NULL && connect(env, native) ? JNI_VERSION_1_8 : JNI_ERR;
}
