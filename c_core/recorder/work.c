/* Work counts that the user adds, such as bytes and items. A call's work is added to the sums
 * together with its event counts, so that a metric always divides values of the same calls. */
#define _GNU_SOURCE
#include "libpapi/session.h"
#include "recorder/process.h"
#include "recorder/thread_counters.h"
#include "recorder/timed.h"

#include <inttypes.h>

int papigen_recorder_define_work(papigen_recorder recorder, const char *name,
                                 papigen_error *error) {
    const char *call = "define_work";
    PG_REQUIRE(name);
    pg_recorder *found;
    pg_lock();
    int status = pg_recorder_find(recorder, &found, call, error);
    for (const pg_call_tree *tree = status ? NULL : found->trees; tree && status == 0;
         tree = tree->next_of_recorder) {
        if (tree->regions.count > 0) {
            status = pg_fail(error, PAPI_EISRUN, call, "Define work counts before any region.",
                             "a region of the recorder has already begun");
        }
    }
    status = status ? status : pg_report_define_work(found->empty_report, name, call, error);
    pg_leave();
    return status;
}

/* `timed` is the open call if that is only timed, and otherwise NULL. */
static int add_work(const pg_recorder *recorder, pg_node *open, pg_open_call *timed,
                    const char *name, int64_t amount, const char *call, papigen_error *error) {
    const pg_texts *work = &recorder->empty_report->work;
    size_t index = pg_texts_find(work, name);
    if (index == work->count) {
        return pg_fail(error, PAPI_EINVAL, call, "Define it before the first region.",
                       "the recorder has no work count \"%s\"", pg_show(name).text);
    }
    if (!open) {
        return pg_fail(error, PAPI_ENOTRUN, call, "Add work inside the region that did it.",
                       "\"%s\" cannot be added, because no region is open on this thread",
                       pg_show(name).text);
    }
    pg_accumulator *value = &open->values[pg_node_first_work(recorder) + index];
    if (amount < 0 || amount > INT64_MAX - value->start - value->sum) {
        return pg_fail(error, PAPI_EINVAL, call, "Add an amount from 0 up, in a unit that fits.",
                       "%" PRId64 " for \"%s\" %s", amount, pg_show(name).text,
                       amount < 0 ? "is negative" : "would take its sum past 64 bits");
    }
    value->start += amount;
    open->has_work = true;
    if (timed) {
        timed->work[index] += amount;
    }
    return 0;
}

/* Handles a recorder that counts the process, a timed call, and a thread with no open region. */
static int add_under_lock(papigen_recorder handle, uint64_t caller, const char *name,
                          int64_t amount, papigen_error *error) {
    const char *call = "recorder_add";
    PG_REQUIRE(name);
    pg_recorder *recorder;
    pg_lock();
    int status = pg_recorder_find(handle, &recorder, call, error);
    if (status == 0) {
        pg_open_call *timed = pg_timed_innermost(recorder, caller);
        pg_node *open = timed ? timed->node : NULL;
        open = recorder->process ? pg_process_innermost(recorder, caller) : open;
        status = add_work(recorder, open, timed, name, amount, call, error);
    }
    pg_leave();
    return status;
}

int papigen_recorder_add_for(papigen_recorder recorder, int64_t caller, const char *name,
                             int64_t amount, papigen_error *error) {
    papigen_error why;
    int status =
        add_under_lock(recorder, (uint64_t)caller | PG_LIGHTWEIGHT_THREAD, name, amount, &why);
    return status == 0 ? 0 : pg_recorder_fail(recorder, &why, error);
}

int papigen_recorder_add(papigen_recorder recorder, const char *name, int64_t amount,
                         papigen_error *error) {
    papigen_error why;
    pg_thread_counters *thread = pg_this_thread;
    bool is_tried = false;
    int status = 0;
    if (thread && name) {
        pg_slot *slot = pg_handle_hold(&pg_threads, thread->handle);
        const pg_call_tree *tree = pg_thread_tree(thread, recorder);
        if ((is_tried = tree && pg_call_tree_is_open(tree))) {
            status = add_work(tree->recorder, (pg_node *)tree->innermost, NULL, name, amount,
                              "recorder_add", &why);
        }
        pg_handle_let_go(slot, thread->handle);
    }
    status = is_tried ? status : add_under_lock(recorder, pg_thread_serial(), name, amount, &why);
    return status == 0 ? 0 : pg_recorder_fail(recorder, &why, error);
}
