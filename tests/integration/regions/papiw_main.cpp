// Runs the PAPIW calls that its arguments name. Those in capitals run in a parallel region.
#include <papiwrapper.h>

extern "C" {
#include "pages.h"
}

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <omp.h>
#include <string>

void stop_from_another_file();

static void count_once(PapiWrapper &wrapper) {
    wrapper.Start();
#pragma omp parallel
    touch_pages(1000);
    wrapper.Stop();
}

static void use_classes() {
    PapiWrapperSingle single;
    PapiWrapperParallel parallel;
    single.Init("page-faults");
    parallel.AddEvent("page-faults");
    count_once(parallel);
    count_once(single);
    single.AddEvent("minor-faults");
    count_once(single);
    std::printf("%lld %lld %lld ", single.GetResult("page-faults"),
                single.GetResult("minor-faults"), parallel.GetResult("page-faults"));
    single.Reset();
    std::printf("%lld\n", single.GetResult("page-faults"));
}

static void perform(const std::string &word) {
    if (word == "single") {
        PAPIW::INIT_SINGLE("perf::PAGE-FAULTS");
    } else if (word == "parallel") {
        PAPIW::INIT_PARALLEL("perf::PAGE-FAULTS");
    } else if (word == "presets") {
        const int cycles = PAPI_TOT_CYC;
        PAPIW::INIT_PARALLEL(PAPI_TOT_INS, PAPI_L3_TCM, cycles);
    } else if (word == "classes") {
        use_classes();
    } else if (word == "uncounted") {
        PapiWrapperSingle single;
        single.Init("page-faults");
        single.GetResult("task-clock");
    } else if (word == "start") {
        PAPIW::START();
    } else if (word == "stop") {
        stop_from_another_file();
    } else if (word == "reset") {
        PAPIW::RESET();
    } else if (word == "print") {
        PAPIW::PRINT();
    } else if (word == "touch") {
        touch_pages(1000);
    } else if (word == "round") {
        PAPIW::START();
        touch_pages(1000);
        PAPIW::STOP();
    } else {
        omp_set_num_threads(static_cast<int>(std::strtol(word.c_str(), nullptr, 10)));
    }
}

int main(int argc, char **argv) try {
    for (int i = 1; i < argc; i++) {
        std::string word = argv[i];
        bool is_parallel = std::isupper(word[0]) != 0;
        for (char &letter : word) {
            letter = static_cast<char>(std::tolower(letter));
        }
        if (is_parallel) {
#pragma omp parallel
            perform(word);
        } else {
            perform(word);
        }
    }
    return 0;
} catch (const std::exception &) {
    return 2;
}
