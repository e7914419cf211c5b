/* Sorts with the C library as many times as its argument says. */
#include <stdlib.h>

enum { COUNT = 200 };

static int compare(const void *one, const void *other) {
    return *(const int *)one - *(const int *)other;
}

int main(int argument_count, char **arguments) {
    static int numbers[COUNT];
    for (long rounds = argument_count > 1 ? strtol(arguments[1], NULL, 10) : 0; rounds > 0;
         rounds--) {
        for (int i = 0; i < COUNT; i++) {
            numbers[i] = i * 7919 % 1009;
        }
        qsort(numbers, COUNT, sizeof *numbers, compare);
    }
    return numbers[0];
}
