// OpenMP's team, for papiwrapper.h, and whether threads outside it did any work.
#ifndef PAPIW_TEAM_H
#define PAPIW_TEAM_H

#include <cstdint>
#include <ctime>
#include <sys/stat.h>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace PAPIW::detail {

#ifdef _OPENMP
// Unlike omp_in_parallel, this is true in a team of one.
inline bool is_inside_team() {
    return omp_get_level() > 0;
}
inline bool is_leader() {
    return omp_get_thread_num() == 0;
}
inline int team_size() {
    return omp_get_level() > 0 ? omp_get_num_threads() : omp_get_max_threads();
}
// Every thread finishes `first`, then one runs `between`, then every thread runs `last`.
template <typename First, typename Between, typename Last>
void on_team(int size, First first, Between between, Last last) {
#pragma omp parallel num_threads(size)
    {
        first();
#pragma omp barrier
#pragma omp single
        between();
        last();
    }
}
template <typename Work> void on_team(int size, Work work) {
#pragma omp parallel num_threads(size)
    work();
}
#else
inline bool is_inside_team() {
    return false;
}
inline bool is_leader() {
    return true;
}
inline int team_size() {
    return 1;
}
template <typename First, typename Between, typename Last>
void on_team(int, First first, Between between, Last last) {
    first();
    between();
    last();
}
template <typename Work> void on_team(int, Work work) {
    work();
}
#endif

inline int64_t cpu_ns(clockid_t clock) {
    timespec used{};
    clock_gettime(clock, &used);
    return int64_t{used.tv_sec} * 1000000000 + used.tv_nsec;
}

// It rises by one with each thread of the process.
inline int64_t thread_census() {
    struct stat tasks {};
    return stat("/proc/self/task", &tasks) == 0 ? static_cast<int64_t>(tasks.st_nlink) : 0;
}

} // namespace PAPIW::detail

#endif
