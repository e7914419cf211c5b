/* What the generated JNI glue needs from the hand-written part.
 *
 * A call back into the JVM costs as much as a whole read of a counter, so the glue makes none on
 * its way in: Java lays texts, lists and buffers out in native memory and passes their addresses.
 * On the way out, a result that is more than one number is packed for Unpacker.java. */
#ifndef PJ_JNI_SUPPORT_H
#define PJ_JNI_SUPPORT_H

#include <jni.h>

#include "base/generated/internal.h"

#define PJ_POINTER(address) ((void *)(uintptr_t)(address))

/* The name, descriptor and code of a static method of papi.Native. */
#define PJ_METHOD(name, descriptor, function) {name, descriptor, (void *)(function)}

/* Results in order, each number as 8 bytes and each text as its length and its bytes. */
typedef struct pj_pack {
    char *bytes;
    size_t size;
    size_t capacity;
    bool failed;
} pj_pack;

void pj_pack_integer(pj_pack *pack, int64_t value);
void pj_pack_real(pj_pack *pack, double value);
void pj_pack_text(pj_pack *pack, const char *text);

/* Releases the pack and gives its bytes, or throws OutOfMemoryError and gives NULL. */
jbyteArray pj_finish(JNIEnv *env, pj_pack *pack);

/* Calls a static method of papi.Native that takes one object. What it throws stays pending. */
void pj_call(JNIEnv *env, jclass native, const char *name, const char *descriptor,
             jobject argument);

/* Throws the error as a PapiException. `native` is the class papi.Native. */
__attribute__((cold)) void pj_throw(JNIEnv *env, jclass native, const papigen_error *error);

/* The generated glue. */
extern const JNINativeMethod pj_generated_methods[];
extern const jint pj_generated_method_count;

#endif
