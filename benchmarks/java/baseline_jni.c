/* The native methods of papibench.Baseline. */
#include "../c/bare.h"
#include "../c/baseline.h"

#include <jni.h>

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

METHOD(jint, leader) {
    return baseline_leader();
}

METHOD(jint, bareRead, jint leader) {
    return bare_read(leader);
}

METHOD(jint, bareStart, jint leader) {
    return bare_start(leader);
}

METHOD(jint, bareStop, jint leader) {
    return bare_stop(leader);
}

METHOD(void, nothing) {}

METHOD(jlong, allocations) {
    return baseline_allocations();
}
