/* Writes papigen_constants.inc. The values differ between releases, so the library supplies them.
 */
#include <papigen.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

int main(void) {
    printf("! Written when papigen was built, for the library that is installed with it.\n");
    printf("integer, parameter :: error_words = %zu, message_offset = %zu\n",
           sizeof(papigen_error) / sizeof(int), offsetof(papigen_error, message));
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    for (size_t i = 0; i < count; i++) {
        const char *name = constants[i].name;
        int64_t value = constants[i].value;
        if (!constants[i].defined) {
            continue; /* The library's papi.h lacks it. */
        }
        if (strlen(name) > LONGEST_NAME) {
            printf("! Left out, since Fortran allows no name this long: %s\n", name);
        } else if (value < INT32_MIN || value > UINT32_MAX) {
            printf("integer(c_int64_t), parameter, public :: &\n");
            printf("    %s = %" PRId64 "_c_int64_t\n", name, value);
        } else if ((int32_t)value == INT32_MIN) { /* which no literal can spell */
            printf("integer(c_int), parameter, public :: %s = ibset(0_c_int, 31)\n", name);
        } else {
            printf("integer(c_int), parameter, public :: %s = %" PRId32 "\n", name, (int32_t)value);
        }
    }
    return fflush(stdout) != 0;
}
