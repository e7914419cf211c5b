// Counts an OpenMP loop through PAPIW's interface. With -DNOPAPIW it builds without PAPI.
#include <papiwrapper.h>

#include <cstdio>
#include <exception>
#include <vector>

int main() try {
    PAPIW::INIT_PARALLEL(PAPI_TOT_INS, "perf::PAGE-FAULTS", "perf::TASK-CLOCK");
    std::vector<std::vector<double>> blocks(16);

    PAPIW::START();
#pragma omp parallel for
    for (size_t i = 0; i < blocks.size(); i++) {
        blocks[i].assign(500000, static_cast<double>(i));
    }
    PAPIW::STOP();

    PAPIW::PRINT();
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
