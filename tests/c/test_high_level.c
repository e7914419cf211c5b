/* The rate calls, and PAPI's own regions. */
#define _GNU_SOURCE
#include "harness.h"

#include <glob.h>
#include <limits.h>

static void rates_cover_the_time_since_the_last_call(void) {
    float real = -1;
    float cpu = -1;
    float rate = -1;
    int64_t count = -1;
    int64_t reference = -1;
    int64_t cycles = -1;
    FAILS(papigen_rate_stop(&error), PAPI_ENOTRUN, "no rate call");
    OK(papigen_ipc(&real, &cpu, &count, &rate, &error));
    CHECK(real == 0 && cpu == 0 && count == 0 && rate == 0);
    for (long pages = 1000; pages > 0; pages -= 500) {
        touch(pages);
        OK(papigen_ipc(&real, &cpu, &count, &rate, &error));
        ABOUT(count, pages);
        CHECK(real > 0 && cpu > 0 && rate > 0);
    }
    ABOUT(count_touching(SET(FAULTS), 200), 200);
    for (int call = 0; call < 2; call++) {
        touch(700);
        OK(papigen_epc("0", &real, &cpu, &reference, &cycles, &count, &rate, &error));
    }
    ABOUT(count, 700);
    CHECK(cycles > 0 && rate == (float)((double)count / (double)cycles));
    OK(papigen_flips_rate("fp_ins", &real, &cpu, &count, &rate, &error));
    FAILS(papigen_flops_rate("fp_ins", &real, &cpu, &count, &rate, &error), PAPI_ENOEVNT,
          "PAPI_FP_OPS");
    OK(papigen_flops_rate("fp_ops", &real, &cpu, &count, &rate, &error));
    touch(600);
    OK(papigen_flops_rate("fp_ops", &real, &cpu, &count, &rate, &error));
    ABOUT(count, 600);
    OK(papigen_rate_stop(&error));
    ABOUT(count_touching(SET(FAULTS), 100), 100);
}

static char folder[] = "/tmp/papigen-hl-XXXXXX";

static void choose_output_folder(void) {
    if (PAPI_VERSION_MAJOR(PAPI_VERSION) < 6) {
        FAILS(papigen_hl_region_begin("any", &error), PAPI_ENOSUPP, "PAPI_hl_region_begin");
        skip_because("this PAPI has no regions of its own");
    }
    CHECK(mkdtemp(folder));
    setenv("PAPI_OUTPUT_DIRECTORY", folder, 1);
}

/* Gives the text of the one file that libpapi wrote, and removes it. */
static const char *take_output(void) {
    static char text[1 << 16];
    char path[PATH_MAX];
    glob_t found;
    snprintf(path, sizeof path, "%s/papi_hl_output/*", folder);
    CHECK(glob(path, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    FILE *file = fopen(found.gl_pathv[0], "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    path[strlen(path) - 2] = '\0';
    CHECK(unlink(found.gl_pathv[0]) == 0 && rmdir(path) == 0 && rmdir(folder) == 0);
    globfree(&found);
    return text;
}

/* The last value of an event in the output, in any release's format. */
static long last_count(const char *output, const char *event) {
    const char *last = NULL;
    for (const char *next = output; (next = strstr(next + 1, event));) {
        last = next;
    }
    CHECK(last);
    return strtol(last + strcspn(last, "0123456789"), NULL, 10);
}

static void *end_inside_a_region(void *unused) {
    OK(papigen_hl_region_begin("abandoned", &error));
    return unused;
}

static void misuse_loses_no_results(void) {
    choose_output_folder();
    papigen_set set = SET(CLOCK);
    OK(papigen_start(set, &error));
    FAILS(papigen_hl_region_begin("early", &error), PAPI_EISRUN, "already counting");
    stop_one(set);
    FAILS(papigen_hl_stop(&error), PAPI_ENOTRUN, "not counting");
    FAILS(papigen_hl_region_end("never", &error), PAPI_EINVAL, "not open");
    FAILS(papigen_hl_region_begin("a \"quote\"", &error), PAPI_EINVAL, "JSON");
    char names[11][8];
    for (int depth = 0; depth <= 10; depth++) {
        snprintf(names[depth], sizeof *names, "deep%d", depth);
        FAILS(papigen_hl_region_begin(names[depth], &error), depth < 10 ? PAPI_OK : PAPI_EINVAL,
              "nest");
    }
    FAILS(papigen_hl_region_end("deep0", &error), PAPI_EINVAL, "innermost open region is deep9");
    FAILS(papigen_hl_stop(&error), PAPI_EISRUN, "still open");
    FAILS(papigen_hl_finish(&error), PAPI_EISRUN, "still open");
    OK(papigen_hl_read("deep9", &error));
    for (int depth = 9; depth >= 0; depth--) {
        OK(papigen_hl_region_end(names[depth], &error));
    }
    size_t descriptors = open_descriptors();
    on_new_thread(end_inside_a_region, NULL);
    EQUAL(open_descriptors(), descriptors);
    OK(papigen_hl_stop(&error));
    count_touching(set, 1);
    OK(papigen_hl_finish(&error));
    FAILS(papigen_hl_region_begin("late", &error), PAPI_ENOTRUN, "have been written");
    const char *output = take_output();
    CONTAINS(output, "deep9");
    CONTAINS(output, "abandoned");
}

static void be_refused(void *unused) {
    (void)unused;
    FAILS(papigen_hl_region_begin("child", &error), PAPI_ENOTRUN, "forked");
    IN_RANGE(count_touching(SET(FAULTS), 1000), 1000, 1600);
}

static void count_and_exit(void *unused) {
    setenv("PAPI_EVENTS", "task-clock,page-fualts", 1);
    FAILS(papigen_hl_region_begin("work", &error), PAPI_ENOEVNT, "Did you mean");
    setenv("PAPI_EVENTS", "task-clock=delta, page-faults", 1);
    OK(papigen_hl_region_begin("work", &error));
    touch(5000);
    in_child(be_refused, unused);
    exit(EXIT_SUCCESS);
}

static void results_are_written_at_exit(void) {
    choose_output_folder();
    OK(papigen_init(&error));
    in_child(count_and_exit, NULL);
    IN_RANGE(last_count(take_output(), FAULTS), 5000, 5900);
}

MAIN(TEST(rates_cover_the_time_since_the_last_call, SOFTWARE_PRESETS),
     TEST(misuse_loses_no_results, LIBPAPI_ENGINE, "PAPI_EVENTS=" FAULTS),
     TEST(results_are_written_at_exit, PLAIN))
