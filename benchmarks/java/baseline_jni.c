/* The native methods of papibench.Baseline. */
#include "../c/baseline.h"

#include <jni.h>
#include <papi.h>

#define METHOD(type, name, ...)                                                                    \
    JNIEXPORT type JNICALL Java_papibench_Baseline_##name(                                         \
        JNIEnv *env __attribute__((unused)), jclass class __attribute__((unused)), ##__VA_ARGS__)

METHOD(void, open, jstring name) {
    const char *text = (*env)->GetStringUTFChars(env, name, NULL);
    baseline_open(text);
    (*env)->ReleaseStringUTFChars(env, name, text);
}

METHOD(void, run, jint operations) {
    baseline_run(operations);
}

METHOD(void, close) {
    baseline_close();
}

METHOD(jint, set) {
    return baseline_set();
}

METHOD(jint, bareRead, jint set) {
    static long long values[2];
    return PAPI_read(set, values);
}

METHOD(void, nothing) {}

METHOD(jlong, allocations) {
    return baseline_allocations();
}
