/* Saving and merging profiles, and what damaged files and odd names do. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#define MODULE "module\t/a b/libx.so\tab12\t4096\t100\t4096\n"
#define HEAD "papigen-profile\t1\nevent\tE\t10\t1\n" MODULE
#define ONE_FRAME "event\tE\t10\t0\n" MODULE "frame\t0\t4100\tf\tx.c\t7\t5\t0\n"
#define HEAD_2 "papigen-profile\t2\n" ONE_FRAME

/* Format 1, which every later release must read. */
static const char stored[] = HEAD "sample\t0\t0\t4100\t6\tf%09%1B[31m%25%0A\tx.c\t7\n"
                                  "sample\t0\t0\t4110\t3\t\t\t0\n"
                                  "warning\tMind this.\n"
                                  "end\n";

static const char stored_in_format_3[] =
    "papigen-profile\t3\nevent\tE\t10\t0\n" MODULE "frame\t\t0\t\t\t0\t0\t0\n"
    "frame\t0\t4100\tf%09%1B[31m%25%0A\tx.c\t7\t0\t0\n"
    "frame\t0\t4110\t\t\t0\t0\t0\n"
    "call\t0\t\t0\t1\n"
    "call\t0\t\t1\t6\n"
    "call\t0\t\t2\t3\n"
    "warning\tMind this.\n"
    "end\n";

/* Format 3: f, which has g inlined, and calls itself. */
static const char with_calls[] =
    "papigen-profile\t3\n"
    "recording\t1-2\thost\t\trun\t\t1\t4\t10\t20\n" ONE_FRAME "frame\t0\t4100\tg\tx.c\t2\t1\t1\n"
    "frame\t\t0\t[lost]\t\t0\t0\t0\n"
    "call\t0\t\t0\t1\n"
    "call\t0\t0\t1\t2\n"
    "call\t0\t0\t0\t4\n"
    "call\t0\t\t2\t3\n"
    "warning\tA merge lacked 3 of the 4 ranks: 0, 2, 3.\n"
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

static papigen_profiler load(const char *text) {
    papigen_profiler profiler = new_profiler(NULL, 0);
    OK(papigen_profiler_merge(profiler, file_of(text, strlen(text)), &error));
    return profiler;
}

static void check_saves_as(papigen_profiler profiler, const char *expected) {
    OK(papigen_profiler_save(profiler, file_of("old", 3), &error));
    char saved[1024] = "";
    FILE *file = fopen(path, "r");
    CHECK(file && fread(saved, 1, sizeof saved - 1, file) > 0);
    CHECK(file && fclose(file) == 0);
    SAME_TEXT(saved, expected);
}

static void stacks_survive_saving_and_recursion_counts_once(void) {
    papigen_profiler profiler = load(with_calls);
    check_saves_as(profiler, with_calls);
    char *table = NULL;
    OK(papigen_profiler_top(profiler, 0, &table, &error));
    CONTAINS(table, " 70.0%        5   50.0%  f ");
    CONTAINS(table, " 20.0%        2   20.0%  g ");
    CONTAINS(table, " 30.0%        3   30.0%  [lost]\n");
    papigen_free(table);
    OK(papigen_profiler_merge(profiler, file_of(stored, strlen(stored)), &error));
    EQUAL(samples_in(profiler, "E", NULL), 3 + 1);
    OK(papigen_profiler_close(profiler, &error));
}

static void a_share_that_may_lack_truncated_samples_is_a_lower_bound(void) {
    papigen_profiler profiler = load(HEAD_2 "frame\t0\t4110\tg\t\t0\t0\t0\n"
                                            "frame\t\t0\t[truncated]\t\t0\t0\t0\n"
                                            "call\t0\t\t0\t4\n"
                                            "call\t0\t\t2\t0\n"
                                            "call\t0\t1\t1\t6\n"
                                            "end\n");
    char *table = NULL;
    OK(papigen_profiler_top(profiler, 0, &table, &error));
    CONTAINS(table, "\n     60.0%        6   60.0%  g ");
    CONTAINS(table, "\n  >= 40.0%        4   40.0%  f ");
    papigen_free(table);
    OK(papigen_profiler_close(profiler, &error));
}

static void a_file_that_an_editor_has_saved_is_the_same(void) {
    char edited[2 * sizeof stored + 8] = "\xef\xbb\xbf", *end = edited + strlen(edited);
    for (const char *next = stored; *next; next++) {
        end += sprintf(end, *next == '\n' ? "\r%c" : "%c", *next);
    }
    memcpy(end, "\r\n", sizeof "\r\n");
    for (int has_last_line_end = 1; has_last_line_end >= 0; has_last_line_end--) {
        papigen_profiler profiler = load(edited);
        check_saves_as(profiler, stored_in_format_3);
        OK(papigen_profiler_close(profiler, &error));
        end[-2] = '\0';
    }
}

static void a_profile_of_format_1_is_saved_whole_in_format_3(void) {
    papigen_profiler profiler = load(stored);
    EQUAL(samples_in(profiler, "E", "f\t\033[31m%\n"), 6);
    EQUAL(samples_in(profiler, "E", NULL), 1);
    check_saves_as(profiler, stored_in_format_3);

    OK(papigen_profiler_merge(profiler, path, &error));
    EQUAL(samples_in(profiler, "E", "f\t\033[31m%\n"), 12);
    EQUAL(samples_in(profiler, "E", NULL), 2);
    OK(papigen_profiler_close(profiler, &error));
}

static void the_table_shows_every_sample_and_no_control_character(void) {
    papigen_profiler profiler = load(stored);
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
        {"papigen-profile\t4\nend\n", PAPI_ENOSUPP, "format 4"},
        {"papigen-profile\t3\nrecording\t1-2\thost\nend\n", PAPI_EINVAL, "line 2"},
        {HEAD "frame\t0\t4100\tf\t\t0\t0\t0\nend\n", PAPI_EINVAL, "line 4"},
        {HEAD_2 "call\t0\t0\t0\t1\nend\n", PAPI_EINVAL, "line 5"},
        {HEAD_2 "call\t0\t\t1\t1\nend\n", PAPI_EINVAL, "line 5"},
        {HEAD_2 "event\tF\t1\t0\ncall\t0\t\t0\t1\ncall\t1\t0\t0\t1\nend\n", PAPI_EINVAL, "line 7"},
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
    papigen_profiler profiler = load(stored);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        file_of(cases[i].text, strlen(cases[i].text));
        FAILS(papigen_profiler_merge(profiler, path, &error), cases[i].code, cases[i].reason);
    }
    for (size_t size = 0; size < strlen(stored) - 1; size++) {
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

static void damage_each_byte(const char *whole) {
    size_t refused = 0, size = strlen(whole);
    for (size_t at = 0; at < size; at++) {
        for (size_t kind = 0; kind < sizeof "\t\n%9"; kind++) {
            char damaged[1024];
            memcpy(damaged, whole, size + 1);
            damaged[at] = "\t\n%9"[kind];
            papigen_profiler profiler = new_profiler(NULL, 0);
            refused += papigen_profiler_merge(profiler, file_of(damaged, size), NULL) != 0;
            OK(papigen_profiler_write_pprof(profiler, "/dev/null", &error));
            OK(papigen_profiler_close(profiler, &error));
        }
    }
    CHECK(refused > 3 * size);
}

static void any_one_damaged_byte_is_survived(void) {
    damage_each_byte(stored);
    damage_each_byte(with_calls);
}

MAIN(TEST(stacks_survive_saving_and_recursion_counts_once, PLAIN),
     TEST(a_share_that_may_lack_truncated_samples_is_a_lower_bound, PLAIN),
     TEST(a_file_that_an_editor_has_saved_is_the_same, PLAIN),
     TEST(a_profile_of_format_1_is_saved_whole_in_format_3, PLAIN),
     TEST(the_table_shows_every_sample_and_no_control_character, PLAIN),
     TEST(a_bad_file_is_named_and_changes_nothing, PLAIN),
     TEST(any_one_damaged_byte_is_survived, PLAIN))
