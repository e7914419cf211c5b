#include "recorder/recorder.h"

#include "libpapi/session.h"

pg_handles pg_recorders[2];

bool pg_recorder_counts_process(papigen_recorder handle) {
    return pg_handle_peek(&pg_recorders[true], handle);
}

static pg_handles *table_of(papigen_recorder handle) {
    return &pg_recorders[pg_recorder_counts_process(handle)];
}

int papigen_recorder_counts_process(papigen_recorder recorder, bool *counts_process,
                                    papigen_error *error) {
    const char *call = "recorder_counts_process";
    PG_REQUIRE(counts_process);
    *counts_process = pg_recorder_counts_process(recorder);
    return 0;
}

int pg_recorder_find(papigen_recorder handle, pg_recorder **recorder, const char *call,
                     papigen_error *error) {
    if ((*recorder = pg_handle_peek(table_of(handle), handle))) {
        return 0;
    }
    pg_fail(error, PAPI_ENOEVST, call, "Close a recorder only after its last use.",
            "the recorder is closed, or was never made");
    return PAPI_ENOEVST;
}

int pg_recorder_enter(papigen_recorder handle, const char *call, papigen_error *error) {
    pg_lock();
    const pg_recorder *recorder = pg_handle_peek(table_of(handle), handle);
    int status = recorder && recorder->event_count > 0 ? pg_ready(call, error)
                 : pg_thread_watch()                   ? 0
                                                       : pg_fail_memory(error, call);
    if (status != 0) {
        pg_leave();
    }
    return status;
}

int pg_recorder_fail(papigen_recorder handle, const papigen_error *why, papigen_error *error) {
    pg_recorder *recorder;
    pg_lock();
    if (pg_recorder_find(handle, &recorder, "", NULL) == 0 && recorder->failures++ == 0) {
        pg_text_add(&recorder->first_failure, why->message);
    }
    pg_leave();
    if (error) {
        *error = *why;
    }
    return why->code;
}
