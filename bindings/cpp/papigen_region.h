// Named regions for C++: owners for the core's handles, and a scope guard.
//
//     papigen::Recorder recorder{"perf::PAGE-FAULTS"};
//     {
//         papigen::Region region(recorder, "load");
//         work();
//     }
//     recorder.report().write("run.json");
#ifndef PAPIGEN_REGION_H
#define PAPIGEN_REGION_H

#include <papigen.h>

#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace papigen {

// A failure of the core. what() gives the cause and the cure.
class Error : public std::runtime_error {
public:
    explicit Error(const papigen_error &error)
        : std::runtime_error(error.message), code_(error.code) {}

    int code() const noexcept {
        return code_;
    }

private:
    int code_;
};

// An event's name or its code, such as "perf::PAGE-FAULTS" or PAPI_TOT_CYC.
class Event {
public:
    Event(const char *name) : text_(name ? name : "") {}
    Event(std::string name) : text_(std::move(name)) {
        if (text_.find('\0') != std::string::npos) {
            throw std::invalid_argument("an event's name holds a NUL");
        }
    }
    Event(int code) {
        char text[PAPIGEN_CODE_SIZE];
        text_ = papigen_code_text(text, code);
    }

    const char *text() const noexcept {
        return text_.c_str();
    }

private:
    std::string text_;
};

namespace detail {

template <typename Function, typename... Arguments>
void check(Function function, Arguments... arguments) {
    papigen_error error;
    if (function(arguments..., &error) != 0) {
        throw Error(error);
    }
}

template <typename Item> using Result = std::unique_ptr<Item, decltype(&papigen_free)>;

template <typename Function, typename... Arguments>
std::string text_from(Function function, Arguments... arguments) {
    char *text = nullptr;
    check(function, arguments..., &text);
    return Result<char>(text, papigen_free).get();
}

template <int (*close)(uint64_t, papigen_error *)> class Owner {
public:
    Owner(Owner &&other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
    Owner &operator=(Owner &&other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Owner() {
        close(handle_, nullptr);
    }

    // For the functions of papigen.h.
    uint64_t handle() const noexcept {
        return handle_;
    }

protected:
    Owner() = default;
    uint64_t handle_ = 0;
};

} // namespace detail

// What a recorder held at one moment. papigen_report_rows and others give its records.
class Report : public detail::Owner<papigen_report_close> {
public:
    explicit Report(papigen_recorder recorder, bool resets = false) {
        detail::check(resets ? papigen_recorder_take : papigen_recorder_report, recorder, &handle_);
    }

    // One event's total in a region, which is named from the outermost region inwards.
    int64_t count(const Event &event, std::initializer_list<const char *> region) const {
        int64_t count = 0;
        detail::check(papigen_report_count, handle_, event.text(), region.begin(), region.size(),
                      &count);
        return count;
    }
    std::string table() const {
        return detail::text_from(papigen_report_table, handle_);
    }
    std::string csv() const {
        return detail::text_from(papigen_report_csv, handle_);
    }
    std::string json() const {
        return detail::text_from(papigen_report_json, handle_);
    }
    std::string prometheus() const {
        return detail::text_from(papigen_report_prometheus, handle_);
    }
    // As papigen_report_write. Gives the path that was written.
    std::string write(const std::string &path) const {
        return detail::text_from(papigen_report_write, handle_, path.c_str());
    }
};

struct RecorderOptions {
    bool skip_unavailable = false;
    bool multiplex = false;
};

// With no events it counts those in PAPI_EVENTS, or else the default events.
class Recorder : public detail::Owner<papigen_recorder_close> {
public:
    Recorder(std::initializer_list<Event> events) : Recorder(std::vector<Event>(events)) {}
    explicit Recorder(const std::vector<Event> &events = {}, RecorderOptions options = {}) {
        std::vector<const char *> texts;
        texts.reserve(events.size());
        for (const Event &event : events) {
            texts.push_back(event.text());
        }
        detail::check(papigen_recorder_new, texts.data(), texts.size(), options.skip_unavailable,
                      options.multiplex, &handle_);
    }

    Report report() const {
        return Report(handle_);
    }
    // A report and a reset in one step.
    Report take() {
        return Report(handle_, true);
    }
    // Before any region.
    void define_work(const char *name) {
        detail::check(papigen_recorder_define_work, handle_, name);
    }
    void define_metric(const char *name, const char *formula) {
        detail::check(papigen_recorder_define_metric, handle_, name, formula);
    }
    // Adds to a work count of the calling thread's innermost open region.
    void add(const char *name, int64_t amount) const {
        detail::check(papigen_recorder_add, handle_, name, amount);
    }
    void reset() {
        detail::check(papigen_recorder_reset, handle_);
    }
};

// A region that lasts until the end of its scope. It throws if it cannot begin. If it cannot end,
// the report says so.
class Region {
public:
    // The name must last as long as the region, as a literal does.
    [[nodiscard]] Region(const Recorder &recorder, const char *name)
        : recorder_(recorder.handle()), name_(name) {
        detail::check(papigen_recorder_begin, recorder_, name_);
    }
    [[nodiscard]] Region(const Recorder &recorder, std::string name)
        : recorder_(recorder.handle()), kept_(std::move(name)), name_(kept_.c_str()) {
        if (kept_.find('\0') != std::string::npos) {
            throw std::invalid_argument("a region's name holds a NUL");
        }
        detail::check(papigen_recorder_begin, recorder_, name_);
    }
    // For the threads of a team: under a region that another thread has open, which is named from
    // the outermost region inwards.
    [[nodiscard]] Region(const Recorder &recorder, std::initializer_list<const char *> parent,
                         const char *name)
        : recorder_(recorder.handle()), name_(name) {
        detail::check(papigen_recorder_begin_under, recorder_, parent.begin(), parent.size(),
                      name_);
    }
    Region(const Region &) = delete;
    Region &operator=(const Region &) = delete;
    ~Region() {
        papigen_recorder_end(recorder_, name_, nullptr);
    }

private:
    papigen_recorder recorder_;
    std::string kept_;
    const char *name_;
};

} // namespace papigen

#endif
