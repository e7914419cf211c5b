/* Prints the fewest instructions that lie between a start and a stop. */
#include <papigen.h>

#include <stdio.h>

int main(void) {
    const char *const events[] = {"PAPI_TOT_INS", "PAPI_TOT_CYC"};
    papigen_set set = 0;
    papigen_error error;
    int64_t values[2], least = INT64_MAX;
    int status = papigen_new_eventset(events, 2, &set, &error);
    for (int i = 0; i < 100 && status == 0; i++) {
        status = papigen_start(set, &error) || papigen_stop(set, values, 2, &error);
        least = status == 0 && values[0] < least ? values[0] : least;
    }
    return status ? puts(error.message) != 0 : printf("%lld\n", (long long)least) < 0;
}
