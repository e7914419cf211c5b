// PAPIW's classes, for papiwrapper.h. Each object keeps totals of its own.
#ifndef PAPIW_CLASSES_H
#define PAPIW_CLASSES_H

#ifdef NOPAPIW
inline namespace papiw_disabled {

class PapiWrapper {
public:
    virtual ~PapiWrapper() = default;
    template <typename... Events> void Init(const Events &...) {}
    template <typename Event> void AddEvent(const Event &) {}
    void Start() {}
    void Stop() {}
    void Reset() {}
    void Print() {}
    template <typename Event> long long GetResult(const Event &) {
        return 0;
    }

protected:
    explicit PapiWrapper(bool) {}
};
#else
#include "papiw_session.h"

inline namespace papiw_enabled {

class PapiWrapper {
public:
    PapiWrapper(const PapiWrapper &) = delete;
    PapiWrapper &operator=(const PapiWrapper &) = delete;
    virtual ~PapiWrapper() {
        // Threads that are still counting refer to it.
        if (session_ && session_->is_idle()) {
            delete session_;
        }
    }

    // Chooses the events, by code or by name. An unavailable one gets a warning.
    template <typename... Events> void Init(const Events &...events) {
        PAPIW::detail::replace(session_, "Init", is_parallel_, {papigen::Event(events)...});
    }
    // Counts one more from now on. The others keep their totals.
    void AddEvent(const papigen::Event &event) {
        PAPIW::detail::extend(session_, is_parallel_, event);
    }
    void Start() {
        PAPIW::detail::require(session_, "Start").start();
    }
    void Stop() {
        PAPIW::detail::require(session_, "Stop").stop();
    }
    void Reset() {
        PAPIW::detail::require(session_, "Reset").reset();
    }
    void Print() {
        PAPIW::detail::require(session_, "Print").print();
    }
    // The total of one of the events that are counted.
    long long GetResult(const papigen::Event &event) {
        return PAPIW::detail::require(session_, "GetResult").result(event);
    }

protected:
    explicit PapiWrapper(bool is_parallel) : is_parallel_(is_parallel) {}

private:
    const bool is_parallel_;
    PAPIW::detail::Session *session_ = nullptr;
};
#endif

// Counts one thread, as after INIT_SINGLE.
class PapiWrapperSingle : public PapiWrapper {
public:
    PapiWrapperSingle() : PapiWrapper(false) {}
};

// Counts OpenMP teams, as after INIT_PARALLEL.
class PapiWrapperParallel : public PapiWrapper {
public:
    PapiWrapperParallel() : PapiWrapper(true) {}
};
}

#endif
