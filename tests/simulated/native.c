/* The native methods of Counted, and of the JMH benchmark, whose "pages" are thousands here. */
#include "instructions.h"

void Java_Counted_runInstructions(void *env, void *type, long count) {
    (void)env, (void)type;
    run_instructions(count);
}

void Java_bench_Touch_touch(void *env, void *type, long thousands) {
    Java_Counted_runInstructions(env, type, 1000 * thousands);
}
