/* The shared library that the profiled programs call. */
#include <stdint.h>

/* For loading.c. */
_Thread_local int library_local;

/* Each step needs the last, so the loop takes the same time in every language. */
__attribute__((noinline)) uint64_t library_work(uint64_t value, int64_t steps) {
    for (int64_t step = 0; step < steps; step++) {
        value = value * value + 1;
    }
    return value;
}

/* Profiled.libraryWork, which needs nothing from jni.h. */
int64_t Java_Profiled_libraryWork(void *environment, void *type, int64_t steps) {
    (void)environment;
    (void)type;
    return (int64_t)library_work(2, steps);
}
