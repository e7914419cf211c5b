/* Rank r touches 1,000 * (r + 1) pages, and every rank writes to the same path. */
#include "pages.h"

#include <papigen.h>

#include <mpi.h>
#include <stdio.h>

static int record(papigen_recorder recorder, long pages, papigen_error *error) {
    return papigen_recorder_reset(recorder, error) ||
           papigen_recorder_begin(recorder, "work", error) || touch_pages(pages) ||
           papigen_recorder_end(recorder, "work", error);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *events[] = {"perf::PAGE-FAULTS"};
    papigen_recorder recorder;
    papigen_report report;
    papigen_error error = {0};
    /* The first recording takes the faults of the code itself. */
    int failed = papigen_recorder_new(events, 1, false, false, &recorder, &error) ||
                 record(recorder, 1, &error) || record(recorder, 1000L * (rank + 1), &error) ||
                 papigen_recorder_report(recorder, &report, &error) ||
                 papigen_report_write(report, "run.json", NULL, &error);
    fputs(error.message, stderr);
    MPI_Finalize();
    return failed;
}
