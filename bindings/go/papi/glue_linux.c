#include "glue.h"

#include "sampler/profiler.h"

papigen_error go_out_of_memory = {
    .code = PAPIGEN_K_ENOMEM,
    .name = "PAPI_ENOMEM",
    .cause = "the process is out of memory",
    .cure = "Free some memory and try again.",
    .message = "the process is out of memory. Free some memory and try again. [PAPI_ENOMEM]",
};

papigen_error *go_keep_error(const papigen_error *error) {
    papigen_error *kept = malloc(sizeof *kept);
    if (kept == NULL) {
        return &go_out_of_memory;
    }
    *kept = *error;
    return kept;
}

atomic_bool go_may_call_back;
_Thread_local go_sized_set go_last_started;

bool go_before_papigen_profiler_start(papigen_profiler profiler) {
    return !pg_profiler_has_process(profiler);
}

bool go_before_papigen_start(papigen_set set) {
    int64_t process = 0;
    if (papigen_get_process(set, &process, NULL) == 0 && process != 0) {
        go_last_started.set = 0;
        return false;
    }
    int component = 0;
    if (!go_may_call_back && papigen_get_eventset_component(set, &component, NULL) == 0 &&
        component != 0) {
        go_may_call_back = true;
    }
    bool is_sized = papigen_num_events(set, &go_last_started.events, NULL) == 0;
    go_last_started.set = is_sized ? set : 0;
    return true;
}

go_saved_counts go_save_counts(const int64_t *copy, size_t length, papigen_error **error) {
    int64_t *values = calloc(length + 1, sizeof *values);
    if (values == NULL) {
        *error = &go_out_of_memory;
        return (go_saved_counts){0};
    }
    go_counts_copy(values, copy, length);
    return (go_saved_counts){values, length};
}
