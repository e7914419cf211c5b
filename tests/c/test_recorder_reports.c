/* The forms of a report, and its files. */
#define _GNU_SOURCE
#include "recording.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static papigen_report report_of_work(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    papigen_report report;
    touch_in(recorder, "work", 100);
    OK(papigen_recorder_report(recorder, &report, &error));
    OK(papigen_recorder_close(recorder, &error));
    return report;
}

static void names_stay_text(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    const char *names[] = {"=SUM(A1)", "say \"hi\"\\\n", "\x1b[2J\xc2\x9b", "caf\xe9",
                           "\xed\xa0\x80 é"};
    for (size_t i = 0; i < COUNT(names); i++) {
        touch_in(recorder, names[i], 1);
    }
    const char *json = shown(recorder, papigen_report_json);
    CONTAINS(json, "[\"say \\\"hi\\\"\\\\\\u000a\"]");
    CONTAINS(json, "[\"\\u001b[2J\\u009b\"]");
    CONTAINS(json, "[\"caf\\\\xe9\"]");
    CONTAINS(json, "[\"\\\\xed\\\\xa0\\\\x80 é\"]");
    const char *csv = shown(recorder, papigen_report_csv);
    CONTAINS(csv, ",\"'=SUM(A1)\",\"'=SUM(A1)\",1,1,");
    CONTAINS(csv, ",\"say \"\"hi\"\"\\\n\",");
    const char *table = shown(recorder, papigen_report_table);
    CONTAINS(table, "  \\x1b[2J\\u009b\n");
    CONTAINS(table, "  say \"hi\"\\\\x0a\n");
}

static void a_count_is_found_by_any_spelling(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    OK(papigen_recorder_begin(recorder, "a", &error));
    touch_in(recorder, "b", 2000);
    OK(papigen_recorder_end(recorder, "a", &error));
    papigen_report report;
    OK(papigen_recorder_report(recorder, &report, &error));
    int64_t count;
    OK(papigen_report_count(report, "faults", NAMES("a", "b"), &count, &error));
    ABOUT(count, 2000);
    FAILS(papigen_report_count(report, CLOCK, NAMES("a", "b"), &count, &error), PAPI_ENOEVNT,
          CLOCK);
    FAILS(papigen_report_count(report, FAULTS, NAMES("b"), &count, &error), PAPI_EINVAL, "\"b\"");
    FAILS(papigen_report_count(report, FAULTS, NULL, 0, &count, &error), PAPI_EINVAL, "region");
    OK(papigen_report_close(report, &error));
    FAILS(papigen_report_count(report, FAULTS, NAMES("a"), &count, &error), PAPI_EINVAL, "closed");
}

static char folder[] = "/tmp/papigen-report-XXXXXX";

static void enter_new_folder(void) {
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
}

/* Removes the folder, and gives the number of files that it had. */
static int leave_folder(void) {
    int files = 0;
    DIR *listing = opendir(".");
    CHECK(listing);
    for (struct dirent *entry; (entry = readdir(listing));) {
        files += unlink(entry->d_name) == 0;
    }
    closedir(listing);
    CHECK(rmdir(folder) == 0);
    return files;
}

static void check_written(papigen_report report, const char *path, const char *expected,
                          const char *start) {
    char *written, line[128] = "";
    OK(papigen_report_write(report, path, &written, &error));
    SAME_TEXT(written, expected);
    papigen_free(written);
    FILE *file = fopen(expected, "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    CONTAINS(line, start);
}

static void the_extension_chooses_the_form(void) {
    papigen_report report = report_of_work();
    enter_new_folder();
    check_written(report, "run.json", "run.json", "{\"format\": 3");
    check_written(report, "run.CSV", "run.CSV", "rank,thread");
    check_written(report, "run-{rank}.txt", "run-0.txt", "Totals");
    FAILS(papigen_report_write(report, "run.html", NULL, &error), PAPI_EINVAL, "--html");

    struct stat file;
    CHECK(chmod("run.json", 0600) == 0 && symlink("run.json", "latest.txt") == 0);
    check_written(report, "latest.txt", "latest.txt", "Totals");
    CHECK(lstat("latest.txt", &file) == 0 && S_ISLNK(file.st_mode));
    CHECK(stat("run.json", &file) == 0 && (file.st_mode & 0777) == 0600);
    EQUAL(leave_folder(), 4);
}

static void a_failed_write_keeps_the_file_and_the_data(void) {
    papigen_report report = report_of_work();
    enter_new_folder();
    FAILS(papigen_report_write(report, "none/run.json", NULL, &error), PAPI_ESYS, "none/run.json");
    FAILS(papigen_report_write(report, ".", NULL, &error), PAPI_ESYS, "directory");
    FAILS(papigen_report_write(report, "", NULL, &error), PAPI_EINVAL, "empty");
    check_written(report, "run.json", "run.json", "{");

    struct stat before, after;
    struct rlimit usual;
    CHECK(stat("run.json", &before) == 0 && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50, usual.rlim_max}) == 0);
    int status = papigen_report_write(report, "run.json", NULL, &error);
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    FAILS(status, PAPI_ESYS, "too large");
    CHECK(stat("run.json", &after) == 0 && after.st_size == before.st_size);
    check_written(report, "again.json", "again.json", "{");
    EQUAL(leave_folder(), 2);
}

static void each_launcher_gives_a_rank_its_own_file(void) {
    enter_new_folder();
    setenv("SLURM_PROCID", "0", 1);
    setenv("SLURM_NTASKS", "1", 1);
    check_written(report_of_work(), "run.json", "run.json", "{");
    setenv("SLURM_NTASKS", "8", 1);
    check_written(report_of_work(), "run.json", "run.rank0.json", "{");
    setenv("PMI_RANK", "3", 1);
    check_written(report_of_work(), "./run", "./run.rank3", "{");
    setenv("OMPI_COMM_WORLD_RANK", "12", 1);
    check_written(report_of_work(), "{rank}.csv", "12.csv", "rank");
    EQUAL(leave_folder(), 4);

    papigen_recorder recorder;
    setenv("OMPI_COMM_WORLD_RANK", "1x", 1);
    FAILS(papigen_recorder_new(NAMES(FAULTS), false, false, &recorder, &error), PAPI_EINVAL,
          "OMPI_COMM_WORLD_RANK");
}

MAIN(TEST(names_stay_text, PLAIN), TEST(a_count_is_found_by_any_spelling, PLAIN),
     TEST(the_extension_chooses_the_form, PLAIN),
     TEST(a_failed_write_keeps_the_file_and_the_data, PLAIN),
     TEST(each_launcher_gives_a_rank_its_own_file, PLAIN))
