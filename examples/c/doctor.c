/* Prints what counts on this machine, why not, and what to do next. */
#include <papigen.h>

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    papigen_error error;
    char *report = NULL;
    if (papigen_doctor(&report, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    fputs(report, stdout);
    papigen_free(report);
    return EXIT_SUCCESS;
}
