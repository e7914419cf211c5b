/* Raw libpapi is the oracle for what an event, a domain and a qualifier mean. */
#define _GNU_SOURCE
#include "harness.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { MOST_EVENTS = 3, ROUNDS = 150 };

static struct {
    int (*create_eventset)(int *);
    int (*cleanup_eventset)(int);
    int (*destroy_eventset)(int *);
    int (*set_domain)(int);
    int (*add_named_event)(int, const char *);
    int (*start)(int);
    int (*stop)(int, long long *);
} raw;

static const char *const natives[] = {FAULTS, "perf::MINOR-FAULTS",
                                      "perf::PERF_COUNT_SW_PAGE_FAULTS"};
static const char *const qualifiers[] = {"",         ":u=1",     ":k=1",     ":u=0",    ":k=0",
                                         ":u=1:k=1", ":u=0:k=1", ":u=1:k=0", ":k=1:u=1"};
static const int domains[] = {PAPI_DOM_USER, PAPI_DOM_KERNEL, PAPI_DOM_USER | PAPI_DOM_KERNEL,
                              PAPI_DOM_ALL};
static unsigned seed = 1;

static size_t pick(size_t choices) {
    return (size_t)rand_r(&seed) % choices;
}

/* Takes page faults in user code, and others in the kernel. */
static void work(long in_user, long in_kernel) {
    static int zeros = -1;
    zeros = zeros < 0 ? open("/dev/zero", O_RDONLY) : zeros;
    size_t size = (size_t)(in_kernel * getpagesize());
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && read(zeros, memory, size) > 0);
    munmap(memory, size);
    touch(in_user);
}

/* Both count the same run. A stray fault between their starts or stops costs another try. */
static void compare(papigen_set ours, int theirs, const char *const *names, size_t count) {
    int64_t our_counts[MOST_EVENTS] = {0};
    long long their_counts[MOST_EVENTS] = {0};
    long in_user = 20 + (long)pick(40), in_kernel = 70 + (long)pick(40);
    size_t same = 0;
    for (int try = 0; try < 5 && same < count; try++) {
        OK(papigen_start(ours, &error));
        EQUAL(raw.start(theirs), PAPI_OK);
        work(in_user, in_kernel);
        EQUAL(raw.stop(theirs, their_counts), PAPI_OK);
        OK(papigen_stop(ours, our_counts, count, &error));
        for (same = 0; same < count && our_counts[same] == their_counts[same]; same++) {
            CHECK(our_counts[same] > 0);
        }
    }
    if (same < count) {
        int domain = 0;
        OK(papigen_eventset_get_domain(ours, &domain, &error));
        for (size_t i = 0; i < count; i++) {
            fprintf(stderr, "in domain %d: %s\n", domain, names[i]);
        }
        give_up(__FILE__, __LINE__, "%s is %lld, and %lld to libpapi", names[same],
                (long long)our_counts[same], their_counts[same]);
    }
}

/* Gives how many events were compared. The core refuses those that libpapi counts as always 0. */
static size_t try_random_set(const char *const *others, size_t other_count) {
    int domain = domains[pick(COUNT(domains))];
    papigen_set ours = set_of(NULL, 0);
    int theirs = PAPI_NULL;
    char texts[MOST_EVENTS][64];
    const char *names[MOST_EVENTS];
    size_t count = 0;
    bool is_privileged = may_count_kernel();
    domain = is_privileged ? domain : PAPI_DOM_USER;
    OK(papigen_eventset_set_domain(ours, domain, &error));
    EQUAL(raw.set_domain(domain), PAPI_OK);
    EQUAL(raw.create_eventset(&theirs), PAPI_OK);
    for (size_t left = 1 + pick(MOST_EVENTS); left > 0; left--) {
        bool is_native = pick(2);
        /* libpapi takes a user-defined event's term from any event of the set with its base name.
         */
        bool is_qualified = is_native && strncmp(others[0], "PAPI_", strlen("PAPI_")) == 0;
        snprintf(texts[count], sizeof *texts, "%s%s",
                 is_native ? natives[pick(COUNT(natives))] : others[pick(other_count)],
                 is_qualified ? qualifiers[pick(COUNT(qualifiers))] : "");
        names[count] = texts[count];
        if (papigen_add_event(ours, names[count], &error) == PAPI_OK) {
            EQUAL(raw.add_named_event(theirs, names[count++]), PAPI_OK);
        } else if (error.code == PAPI_EPERM) {
            CHECK(!is_privileged);
        } else if (!strstr(error.message, "already has it")) {
            CONTAINS(error.message, "nothing to count");
        }
    }
    if (count > 0) {
        compare(ours, theirs, names, count);
    }
    EQUAL(raw.cleanup_eventset(theirs), PAPI_OK);
    EQUAL(raw.destroy_eventset(&theirs), PAPI_OK);
    EQUAL(raw.set_domain(PAPI_DOM_USER), PAPI_OK);
    OK(papigen_close(ours, &error));
    return count;
}

static void compare_random_sets(const char *const *others, size_t other_count) {
    OK(papigen_init(&error));
    void *library = raw_libpapi();
#define FIND(name) find_function(library, "PAPI_" #name, (void *)&raw.name)
    FIND(create_eventset), FIND(cleanup_eventset), FIND(destroy_eventset), FIND(set_domain);
    FIND(add_named_event), FIND(start), FIND(stop);
    size_t compared = 0;
    for (int round = 0; round < ROUNDS; round++) {
        compared += try_random_set(others, other_count);
    }
    CHECK(compared > ROUNDS);
}

static void native_preset_and_derived_events_count_as_in_libpapi(void) {
    static const char *const presets[] = {"PAPI_TOT_INS", "PAPI_L1_DCM", "PAPI_L1_ICM",
                                          "PAPI_L1_TCM",  "PAPI_L2_DCM", "PAPI_L2_ICM",
                                          "PAPI_L2_TCM"};
    compare_random_sets(presets, COUNT(presets));
}

static void user_defined_events_count_as_in_libpapi(void) {
    static const char *const defined[] = {"MY_FAULTS", "MY_SUM", "MY_BYTES"};
    int version = 0;
    OK(papigen_get_lib_version(&version, &error));
    if (version >= PAPI_VERSION_NUMBER(7, 2, 0, 0)) {
        skip_because("this libpapi is not shown the file, which can crash it");
    }
    compare_random_sets(defined, COUNT(defined));
}

MAIN(TEST(native_preset_and_derived_events_count_as_in_libpapi, GENERIC_CPU, DERIVED_PRESETS),
     TEST(user_defined_events_count_as_in_libpapi, GENERIC_CPU,
          "PAPI_USER_EVENTS_FILE=$SUPPORT/user_events.csv"))
