// PAPIW's interface over papigen's regions. It needs C++17, and OpenMP for more than one thread.
//
//     PAPIW::INIT_PARALLEL(PAPI_TOT_INS, "perf::PAGE-FAULTS");
//     PAPIW::START();
//     work();
//     PAPIW::STOP();
//     PAPIW::PRINT();
//
// With NOPAPIW defined, every call does nothing, and neither PAPI nor libpapigen is needed.
#ifndef PAPIWRAPPER_H
#define PAPIWRAPPER_H

#include "papiw_classes.h"

#ifdef NOPAPIW
#include "papiw_presets.h"
#define PAPIW_CALL(call) static_cast<void>(0)
#else
#include "papiw_session.h"
#define PAPIW_CALL(call) detail::call
#endif

// The inline namespace lets one program mix files that are built with and without NOPAPIW.
namespace PAPIW {
#ifdef NOPAPIW
inline namespace disabled {
#else
inline namespace enabled {
#endif

// Chooses the events, by code or by name, for one thread. An unavailable one gets a warning.
template <typename... Events> void INIT_SINGLE([[maybe_unused]] const Events &...events) {
    PAPIW_CALL(init("INIT_SINGLE", false, {papigen::Event(events)...}));
}

// Chooses the events, by code or by name, for OpenMP teams.
template <typename... Events> void INIT_PARALLEL([[maybe_unused]] const Events &...events) {
    PAPIW_CALL(init("INIT_PARALLEL", true, {papigen::Event(events)...}));
}

// Starts counting: the calling thread inside a parallel region, and the whole team outside one.
inline void START() {
    PAPIW_CALL(session_for("START").start());
}

// Stops counting, and adds to the totals.
inline void STOP() {
    PAPIW_CALL(session_for("STOP").stop());
}

// Sets the totals to zero.
inline void RESET() {
    PAPIW_CALL(session_for("RESET").reset());
}

// Prints the totals on standard output.
inline void PRINT() {
    PAPIW_CALL(session_for("PRINT").print());
}
}
} // namespace PAPIW

#undef PAPIW_CALL
#endif
