// Prints what the scope guard counted when an exception left it, and two refusals.
#include <papigen_region.h>

extern "C" {
#include "pages.h"
}

#include <iostream>

static void fail_within(const papigen::Recorder &recorder) {
    papigen::Region outer(recorder, std::string("outer"));
    papigen::Region inner(recorder, "inner");
    touch_pages(1000);
    throw std::runtime_error("lost");
}

int main() try {
    papigen::Recorder first{"perf::PAGE-FAULTS"};
    papigen::Recorder recorder = std::move(first);
    for (int round = 0; round < 2; round++) {
        recorder.reset();
        try {
            fail_within(recorder);
        } catch (const std::runtime_error &error) {
            std::cout << error.what() << '\n';
        }
    }
    std::cout << recorder.report().count("page-faults", {"outer", "inner"}) << '\n';
    try {
        papigen::Region unnamed(recorder, "");
    } catch (const papigen::Error &error) {
        std::cout << (error.code() == PAPI_EINVAL) << '\n';
    }
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
