/* Saving and merging profiles, and what damaged files and odd names do. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#define HEAD "papigen-profile\t1\nevent\tE\t10\t1\nmodule\t/a b/libx.so\tab12\t4096\t100\t4096\n"

/* Format 1, which every later release must read. */
static const char stored[] = HEAD "sample\t0\t0\t4100\t6\tf%09%1B[31m%25%0A\tx.c\t7\n"
                                  "sample\t0\t0\t4110\t3\t\t\t0\n"
                                  "warning\tMind this.\n"
                                  "end\n";

static char path[] = "/tmp/papigen-profile-XXXXXX";

static void remove_file(void) {
    unlink(path);
}

static const char *file_of(const char *bytes, size_t size) {
    if (strstr(path, "XXXXXX")) {
        CHECK(close(mkstemp(path)) == 0 && atexit(remove_file) == 0);
    }
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(bytes, 1, size, file) == size);
    CHECK(file && fclose(file) == 0);
    return path;
}

static papigen_profiler load_stored(void) {
    papigen_profiler profiler = new_profiler(NULL, 0);
    OK(papigen_profiler_merge(profiler, file_of(stored, strlen(stored)), &error));
    return profiler;
}

static void a_profile_survives_saving_byte_for_byte(void) {
    papigen_profiler profiler = load_stored();
    EQUAL(samples_in(profiler, "E", "f\t\033[31m%\n"), 6);
    EQUAL(samples_in(profiler, "E", NULL), 1);
    OK(papigen_profiler_save(profiler, file_of("old", 3), &error));
    char saved[sizeof stored + 1] = "";
    FILE *file = fopen(path, "r");
    CHECK(file && fread(saved, 1, sizeof stored, file) > 0);
    CHECK(file && fclose(file) == 0);
    SAME_TEXT(saved, stored);

    OK(papigen_profiler_merge(profiler, path, &error));
    EQUAL(samples_in(profiler, "E", "f\t\033[31m%\n"), 12);
    EQUAL(samples_in(profiler, "E", NULL), 2);
    OK(papigen_profiler_close(profiler, &error));
}

static void the_table_shows_every_sample_and_no_control_character(void) {
    papigen_profiler profiler = load_stored();
    char *table = NULL;
    OK(papigen_profiler_top(profiler, 0, &table, &error));
    CONTAINS(table, "E: 10 samples, one in every 10\n");
    CONTAINS(table, "6   60.0%  f");
    CONTAINS(table, "3   30.0%  [unknown]");
    CONTAINS(table, "Mind this.");
    CHECK(!strpbrk(table, "\t\033"));
    papigen_free(table);

    OK(papigen_profiler_top(profiler, 1, &table, &error));
    CONTAINS(table, "3   30.0%  [1 more]");
    CONTAINS(table, "1   10.0%  [unattributed]");
    papigen_free(table);
    OK(papigen_profiler_close(profiler, &error));
}

static void a_bad_file_is_named_and_changes_nothing(void) {
    const struct {
        const char *text;
        int code;
        const char *reason;
    } cases[] = {
        {"\x1f\x8b pprof\n", PAPI_EINVAL, "not a saved profile"},
        {"papigen-profile\t2\nend\n", PAPI_ENOSUPP, "format 2"},
        {HEAD "sample\t1\t0\t4100\t6\tf\t\t0\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD "sample\t0\t1\t4100\t6\tf\t\t0\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD "sample\t0\t0\t4100\t-6\tf\t\t0\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD "sample\t0\t0\t4100\t0\tf\t\t0\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD "sample\t0\t0\t4100\t6\tf%00\t\t0\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD "sample\t0\t0\t4100\t6\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD "event\tF\t0\t0\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD "end\nend\n", PAPI_EINVAL, "line 5"},
        {HEAD "sample\t0\t0\t4100\t922337203685477578\tf\t\t0\nend\n", PAPI_EINVAL, "63 bits"},
        {"papigen-profile\t1\nevent\tE\t20\t0\nend\n", PAPI_ECNFLCT, "periods 10 and 20"},
    };
    papigen_profiler profiler = load_stored();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        file_of(cases[i].text, strlen(cases[i].text));
        FAILS(papigen_profiler_merge(profiler, path, &error), cases[i].code, cases[i].reason);
    }
    for (size_t size = 0; size < strlen(stored); size++) {
        FAILS(papigen_profiler_merge(profiler, file_of(stored, size), &error), PAPI_EINVAL, path);
    }
    FAILS(papigen_profiler_merge(profiler, "/no/such/file", &error), PAPI_ESYS, "/no/such/file");
    FAILS(papigen_profiler_merge(profiler, "/", &error), PAPI_ESYS, "directory");
    FAILS(papigen_profiler_merge(profiler, "/dev/zero", &error), PAPI_EINVAL, "not a saved");
    FAILS(papigen_profiler_save(profiler, "/no/such/file", &error), PAPI_ESYS, "/no/such/file");
    FAILS(papigen_profiler_write_pprof(profiler, NULL, &error), PAPI_EINVAL, "path");
    EQUAL(samples_in(profiler, "E", ""), 4);
    OK(papigen_profiler_close(profiler, &error));
}

static void any_one_damaged_byte_is_survived(void) {
    size_t refused = 0;
    for (size_t at = 0; at < strlen(stored); at++) {
        for (size_t kind = 0; kind < sizeof "\t\n%9"; kind++) {
            char damaged[sizeof stored];
            memcpy(damaged, stored, sizeof stored);
            damaged[at] = "\t\n%9"[kind];
            papigen_profiler profiler = new_profiler(NULL, 0);
            refused +=
                papigen_profiler_merge(profiler, file_of(damaged, strlen(stored)), NULL) != 0;
            OK(papigen_profiler_write_pprof(profiler, "/dev/null", &error));
            OK(papigen_profiler_close(profiler, &error));
        }
    }
    CHECK(refused > 3 * strlen(stored));
}

MAIN(TEST(a_profile_survives_saving_byte_for_byte, PLAIN),
     TEST(the_table_shows_every_sample_and_no_control_character, PLAIN),
     TEST(a_bad_file_is_named_and_changes_nothing, PLAIN),
     TEST(any_one_damaged_byte_is_survived, PLAIN))
