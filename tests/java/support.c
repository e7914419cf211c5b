/* The native methods of papitest.Support, over the libraries of tests/support. */
#define _GNU_SOURCE
#include "../support/other_tool.h"

#include <jni.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int touch_pages(long count);
void run_instructions(long count);
int expects_pmu(void);
int kernel_domain_is_permitted(void);
int whole_cpu_is_permitted(void);
int sde_events_available(void);
void sde_events_add(long long amount);
void sde_events_set_level(double level);

#define METHOD(name, ...)                                                                          \
    JNICALL Java_papitest_Support_##name(__attribute__((unused)) JNIEnv *env,                      \
                                         __attribute__((unused)) jclass type, ##__VA_ARGS__)

JNIEXPORT jint METHOD(touch, jlong pages) {
    return touch_pages(pages);
}

JNIEXPORT void METHOD(runInstructions, jlong count) {
    run_instructions(count);
}

JNIEXPORT jboolean METHOD(expectsPmu) {
    return expects_pmu() != 0;
}

JNIEXPORT jboolean METHOD(mayCountKernel) {
    return kernel_domain_is_permitted() != 0;
}

JNIEXPORT jboolean METHOD(mayCountCpu) {
    return whole_cpu_is_permitted() != 0;
}

JNIEXPORT jlong METHOD(kernelThreadId) {
    return syscall(SYS_gettid);
}

JNIEXPORT jint METHOD(limitDescriptors, jlong most) {
    return setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

JNIEXPORT jboolean METHOD(hasSde) {
    return sde_events_available() != 0;
}

JNIEXPORT void METHOD(addToSdeCount, jlong amount) {
    sde_events_add(amount);
}

JNIEXPORT void METHOD(setSdeLevel, jdouble level) {
    sde_events_set_level(level);
}

JNIEXPORT jboolean METHOD(otherToolHasSde) {
    return other_tool_has_sde() != 0;
}

JNIEXPORT jint JNICALL Java_papitest_Support_otherToolStart(JNIEnv *env, jclass type,
                                                            jstring event) {
    (void)type;
    const char *name = (*env)->GetStringUTFChars(env, event, NULL);
    int status = other_tool_start(name);
    (*env)->ReleaseStringUTFChars(env, event, name);
    return status;
}

JNIEXPORT jlong METHOD(otherToolStop) {
    return other_tool_stop();
}
