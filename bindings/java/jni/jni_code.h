/* Naming the JVM's generated code for the sampler. */
#ifndef PJ_JNI_CODE_H
#define PJ_JNI_CODE_H

#include <jvmti.h>

#include "sampler/stacks.h"

/* jni_code.c: from now on, follows the code that the JVM generates. It is called once. */
void pj_watch_code(JNIEnv *env);

/* jni_methods.c: what JVMTI tells of a method. It is never freed. */
typedef struct pj_method {
    jmethodID id;
    char *name, *file;
    jvmtiLineNumberEntry *lines;
    jint line_count;
} pj_method;

/* On a thread of the JVM, while the method is loaded. Gives NULL if it cannot be described. */
const pj_method *pj_method_of(jvmtiEnv *jvmti, JNIEnv *env, jmethodID id);
/* The line of an index in its bytecode, or 0. */
int pj_method_line(const pj_method *method, jint index);
/* From the JVM's spelling java/util/Map to java.util.Map.get. Free it. */
char *pj_method_name(const char *holder, const char *method);

/* jni_hotspot.c: reads the offsets that HotSpot exports for debuggers. */
void pj_hotspot_learn(jvmtiEnv *jvmti);
bool pj_hotspot_keeps_frame_pointers(void);
/* Under the collector's lock. The method of one of the interpreter's frames, or NULL. The name
 * lasts until the next call. */
const char *pj_interpreted_method(const pg_sample *sample, uint64_t frame_pointer);

#endif
