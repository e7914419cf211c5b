/* Same.touch. It uses neither of JNI's pointers, so it needs no JDK header. */
#include "pages.h"

#include <stdint.h>

void Java_Same_touch(void *environment, void *same, int64_t pages) {
    (void)environment;
    (void)same;
    touch_pages(pages);
}
