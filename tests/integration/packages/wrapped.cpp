// Reports page faults through papiwrapper.h, or prints only "done" if built without PAPI.
#include <papiwrapper.h>

#include <cstdio>

int main() {
    PAPIW::INIT_PARALLEL(PAPI_TOT_INS, "perf::PAGE-FAULTS");
    PAPIW::START();
    PAPIW::STOP();
    PAPIW::PRINT();
    std::puts("done");
}
