/* Touch.touch. It uses neither of JNI's pointers, so it needs no JDK header. */
#include "pages.h"

#include <stdint.h>

void Java_bench_Touch_touch(void *environment, void *type, int64_t pages) {
    (void)environment;
    (void)type;
    touch_pages(pages);
}
