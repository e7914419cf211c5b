// What stands behind papiwrapper.h: one recorder, with one region from each START to its STOP.
#ifndef PAPIW_SESSION_H
#define PAPIW_SESSION_H

#include "papigen_region.h"
#include "papiw_team.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <thread>

namespace PAPIW::detail {

using papigen::detail::Result;

inline void warn(const std::string &text) {
    std::fprintf(stderr, "PAPIW warning: %s\n", text.c_str());
}

// Other threads may be running, so no destructor may: hence _Exit.
[[noreturn]] inline void fail(const char *call, const char *why) {
    std::cout.flush();
    std::fprintf(stderr, "PAPIW error in %s(): %s\n", call, why);
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
}

template <typename Function, typename... Arguments>
void check(const char *call, Function function, Arguments... arguments) {
    papigen_error error;
    if (function(arguments..., &error) != 0) {
        fail(call, error.message);
    }
}

// Each event's name and count.
using Totals = std::vector<std::pair<std::string, long long>>;

class Session {
public:
    Session(bool is_parallel, const std::vector<papigen::Event> &events)
        : is_parallel_(is_parallel), has_defaults_(events.empty()),
          recorder_(events, {true, false}) {
        papigen_skipped_event *skipped = nullptr;
        size_t count = 0;
        papigen::detail::check(papigen_report_skipped, recorder_.report().handle(), &skipped,
                               &count);
        Result<papigen_skipped_event> owner(skipped, papigen_free);
        for (size_t i = 0; i < count; i++) {
            warn(std::string(skipped[i].event) + " is left out: " + skipped[i].reason);
        }
    }

    void start() {
        if (is_parallel_ && !is_inside_team()) {
            start_team();
            return;
        }
        if (is_parallel_ && is_leader() && team_size() != team_) {
            note_team();
        }
        if (!is_parallel_ && counting_ > 0) {
            fail("START", "counting has already started. To count several threads, use "
                          "INIT_PARALLEL().");
        }
        begin(own_member());
    }

    void stop() {
        Member &member = own_member();
        if (is_parallel_ && !is_inside_team()) {
            stop_team(member);
        } else if (member.session) {
            end(member);
        } else if (is_parallel_ && team_ > 0 && team_size() > team_ && is_team_started_) {
            warn_of_uncounted();
        } else {
            fail("STOP", "this thread is not counting. Call START() first.");
        }
    }

    void reset() {
        require_idle("RESET");
        check("RESET", papigen_recorder_reset, recorder_.handle());
        earlier_.clear();
        has_warned_ = false;
    }

    void print() const {
        std::string lines, header = "@%% ", counts = "@%@ ";
        for (const auto &[name, total] : totals("PRINT")) {
            std::string count = std::to_string(total);
            lines.append(name).append(" (" + describe(name.c_str()) + "): ").append(count + "\n");
            header.append(name).append(" ");
            counts.append(count).append(" ");
        }
        char *model = nullptr;
        check("PRINT", papigen_simulated_model, &model);
        if (*model) {
            lines.append("The counts are simulated (").append(model).append(").\n");
        }
        papigen_free(model);
        std::cout << "PAPIW " << (is_parallel_ ? "Parallel" : "Single")
                  << " PapiWrapper instance report:\n"
                  << lines << header << '\n'
                  << counts << '\n'
                  << std::flush;
    }

    long long result(const papigen::Event &event) const {
        char *name = nullptr;
        check("GetResult", papigen_event_code_to_name, event.text(), &name);
        Result<char> owner(name, papigen_free);
        for (const auto &[counted, total] : totals("GetResult")) {
            if (counted == name) {
                return total;
            }
        }
        fail("GetResult", (std::string(name) + " is not among the events that count.").c_str());
    }

    // Those of the events that the program named itself.
    Totals chosen_totals(const char *call) const {
        return has_defaults_ ? Totals() : totals(call);
    }

    void continue_from(Totals earlier) {
        earlier_ = std::move(earlier);
    }

    bool is_idle() const {
        return counting_ == 0;
    }

    void require_idle(const char *call) const {
        if (!is_idle()) {
            fail(call, "counting has not stopped. Call STOP() first.");
        }
    }

private:
    static constexpr const char *region = "PAPIW";
    // Less than this may be no more than the exit of threads that an earlier team had.
    static constexpr int64_t noticeable_ns = 1000000;

    // A thread's part. OpenMP ends threads when a team shrinks, and their counts are kept.
    struct Member {
        Session *session = nullptr; // while it counts
        int64_t cpu_at_start = -1;  // if it started with the whole team
        ~Member() {
            if (session) {
                session->end(*this);
            }
        }
    };

    static Member &own_member() {
        thread_local Member member;
        return member;
    }

    Totals totals(const char *call) const {
        require_idle(call);
        papigen_report report = 0;
        const char **names = nullptr;
        papigen_region_total *regions = nullptr;
        size_t name_count = 0, region_count = 0;
        check(call, papigen_recorder_report, recorder_.handle(), &report);
        check(call, papigen_report_warnings, report, &names, &name_count);
        if (name_count > 0) {
            fail(call, names[0]);
        }
        papigen_free(names);
        check(call, papigen_report_events, report, &names, &name_count);
        check(call, papigen_report_totals, report, &regions, &region_count);
        Totals all;
        for (size_t i = 0; i < name_count; i++) {
            all.emplace_back(names[i], region_count ? regions->counts[i] : 0);
            for (const auto &[name, total] : earlier_) {
                if (name == names[i] && (region_count == 0 || adds_up(call, name))) {
                    all.back().second += total;
                }
            }
        }
        papigen_free(regions);
        papigen_free(names);
        papigen_report_close(report, nullptr);
        return all;
    }

    // A later level replaces an earlier one, and nothing joins two quotients.
    static bool adds_up(const char *call, const std::string &event) {
        char *kind = nullptr;
        check(call, papigen_event_kind, event.c_str(), &kind);
        Result<char> owner(kind, papigen_free);
        if (std::string(kind) == "formula") {
            fail(call, (event + " is not a sum, so call RESET() before adding an event.").c_str());
        }
        return std::string(kind) != "level";
    }

    static std::string describe(const char *event) {
        papigen_event_info *info = nullptr;
        check("PRINT", papigen_get_event_info, event, &info);
        Result<papigen_event_info> owner(info, papigen_free);
        std::string text = *info->long_descr ? info->long_descr : info->short_descr;
        std::replace(text.begin(), text.end(), '\n', ' ');
        return text;
    }

    void begin(Member &member) {
        if (member.session) {
            fail("START", "this thread is already counting. Call STOP() first.");
        }
        member.session = this;
        counting_++;
        check("START", papigen_recorder_begin, recorder_.handle(), region);
    }

    void end(Member &member) {
        check("STOP", papigen_recorder_end, recorder_.handle(), region);
        if (member.cpu_at_start >= 0) {
            uncounted_ns_ -= cpu_ns(CLOCK_THREAD_CPUTIME_ID) - member.cpu_at_start;
        }
        member.cpu_at_start = -1;
        member.session = nullptr;
        counting_--;
    }

    void note_team() {
        team_ = team_size();
        census_ = thread_census();
        is_team_started_ = false;
    }

    // The process's CPU time is taken within every member's, so only other threads can leave any.
    void start_team() {
        if (counting_ > 0) {
            fail("START", "counting has already started. Call STOP() first.");
        }
        on_team(
            team_size(), [] { own_member().cpu_at_start = cpu_ns(CLOCK_THREAD_CPUTIME_ID); },
            [this] {
                note_team();
                is_team_started_ = true;
                uncounted_ns_ = -cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
            },
            [this] { begin(own_member()); });
    }

    void stop_team(Member &leader) {
        if (counting_ == 0) {
            fail("STOP", "no thread is counting. Call START() first.");
        }
        bool is_timed = leader.cpu_at_start >= 0;
        uncounted_ns_ += is_timed ? cpu_ns(CLOCK_PROCESS_CPUTIME_ID) : 0;
        if (leader.session) {
            end(leader);
        }
        bool has_newcomers = thread_census() > census_;
        on_team(std::max(team_.load(), 1), [this] {
            if (own_member().session) {
                end(own_member());
            }
        });
        await_leavers();
        if (has_newcomers || (is_timed && uncounted_ns_ > noticeable_ns)) {
            warn_of_uncounted();
        }
        team_ = 0;
    }

    // Threads that a smaller team dismissed may still be on their way out.
    void await_leavers() const {
        for (int waits = 0; counting_ > 0; waits++) {
            if (waits == 50000) {
                fail("STOP", "some threads that called START() are not in this thread's team. Call "
                             "STOP() on each of them.");
            }
            std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
    }

    void warn_of_uncounted() {
        if (!has_warned_.exchange(true)) {
            warn("some threads were not counted, because they were not in the team at START(). Set "
                 "the team's size before START(), or call START() and STOP() inside the parallel "
                 "region.");
        }
    }

    const bool is_parallel_, has_defaults_;
    papigen::Recorder recorder_;
    Totals earlier_;                           // from before the last event was added
    std::atomic<int> team_{0};                 // its size at the last START
    std::atomic<int64_t> census_{0};           // the threads of the process at that time
    std::atomic<bool> is_team_started_{false}; // that START was for the whole team
    std::atomic<bool> has_warned_{false};
    std::atomic<int64_t> uncounted_ns_{0};
    alignas(64) std::atomic<int> counting_{
        0}; // threads; apart, since every START and STOP writes it
};

inline Session &require(Session *chosen, const char *call) {
    if (!chosen) {
        fail(call, "no events are chosen. Call INIT_SINGLE(), INIT_PARALLEL() or Init() first.");
    }
    return *chosen;
}

inline void replace(Session *&chosen, const char *call, bool is_parallel,
                    const std::vector<papigen::Event> &events) {
    if (is_inside_team()) {
        fail(call, "this is a parallel region. Call it outside.");
    }
    if (chosen) {
        chosen->require_idle(call);
    }
    try {
        delete std::exchange(chosen, new Session(is_parallel, events));
    } catch (const papigen::Error &error) {
        fail(call, error.what());
    }
}

inline void extend(Session *&chosen, bool is_parallel, const papigen::Event &added) {
    Totals earlier = chosen ? chosen->chosen_totals("AddEvent") : Totals();
    std::vector<papigen::Event> events;
    events.reserve(earlier.size() + 1);
    for (const auto &total : earlier) {
        events.emplace_back(total.first);
    }
    events.push_back(added);
    replace(chosen, "AddEvent", is_parallel, events);
    chosen->continue_from(std::move(earlier));
}

// The last one is never destroyed, because threads may still be counting as the program exits.
inline Session *session = nullptr;

inline Session &session_for(const char *call) {
    return require(session, call);
}

inline void init(const char *call, bool is_parallel, const std::vector<papigen::Event> &events) {
    replace(session, call, is_parallel, events);
}

} // namespace PAPIW::detail

#endif
