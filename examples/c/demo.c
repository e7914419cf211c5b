/* Counts a piece of work with the events that count on this machine. */
#include <papigen.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMIT = 10000000, MOST_EVENTS = 16 };

static long count_primes(void) {
    char *is_composite = calloc(LIMIT, 1);
    long primes = 0;
    for (long number = 2; is_composite && number < LIMIT; number++) {
        if (!is_composite[number]) {
            primes++;
            for (long multiple = 2 * number; multiple < LIMIT; multiple += number) {
                is_composite[multiple] = 1;
            }
        }
    }
    free(is_composite);
    return primes;
}

static int fail(const papigen_error *error) {
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}

int main(void) {
    papigen_error error;
    const char **events = NULL;
    size_t count = 0;
    papigen_set set = 0;
    if (papigen_default_events(&events, &count, &error) || papigen_create_eventset(&set, &error) ||
        papigen_add_events(set, events, count, &error) || papigen_start(set, &error)) {
        return fail(&error);
    }
    long primes = count_primes();
    int64_t values[MOST_EVENTS];
    if (papigen_stop(set, values, MOST_EVENTS, &error)) {
        return fail(&error);
    }
    printf("C: sieved %ld primes below %d\n", primes, LIMIT);
    for (size_t i = 0; i < count; i++) {
        printf("  %-20s %15" PRId64 "\n", events[i], values[i]);
    }
    papigen_free(events);
    papigen_close(set, NULL);
    return EXIT_SUCCESS;
}
