// Times the cases papiw and raw_start_stop on both threads of an OpenMP team.
// benchmarks/harness/drivers.py says what a driver does.
#include "../c/baseline.h"

#include <papiwrapper.h>

#include <omp.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

namespace {

void run_papiw(long operations) {
    for (long i = 0; i < operations; i++) {
        PAPIW::START();
        PAPIW::STOP();
    }
}

// Gives the slower thread's time, in seconds.
double sample(const std::string &name, long operations) {
    // This also gives back the last sample's counters, which would block a raw start.
    PAPIW::INIT_PARALLEL(BASELINE_FIRST_EVENT, BASELINE_SECOND_EVENT);
    const bool is_raw = name != "papiw";
    const auto run = is_raw ? baseline_run : run_papiw;
    double seconds = 0;
#pragma omp parallel num_threads(2) reduction(max : seconds)
    {
        if (is_raw) {
#pragma omp critical
            baseline_open(name.c_str());
        }
        run(1);
#pragma omp barrier
        const double start = omp_get_wtime();
        run(operations);
        seconds = omp_get_wtime() - start;
#pragma omp barrier
        if (is_raw) {
#pragma omp critical
            baseline_close();
        }
    }
    return seconds;
}

} // namespace

int main(int count, char **arguments) {
    if (count != 4) {
        std::fputs("usage: driver time OPERATIONS CASE,...\n", stderr);
        return EXIT_FAILURE;
    }
    const long operations = std::strtol(arguments[2], nullptr, 10);
    std::istringstream schedule(arguments[3]);
    for (std::string name; std::getline(schedule, name, ',');) {
        std::printf("%.0f\n", sample(name, operations) * 1e9);
    }
    return EXIT_SUCCESS;
}
