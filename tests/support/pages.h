#ifndef PAGES_H
#define PAGES_H

/* Takes exactly `count` page faults, in this function. Gives 0, or -1 if there is no memory. */
__attribute__((visibility("default"))) int touch_pages(long count);

#endif
