/* What instrumented code gets on a machine that has no PAPI, or that forbids counters. */
#include "recording.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define NO_PAPI "PAPI_DIR=/no/such/prefix"

static bool is_available(void) {
    bool available = false;
    OK(papigen_available(&available, &error));
    return available;
}

/* As a container's default profile does. */
static void forbid_counters(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        skip_because("this kernel has no seccomp filters");
    }
}

static void *leave_a_region_open(void *recorder) {
    papigen_recorder_begin(*(papigen_recorder *)recorder, "open", NULL);
    return NULL;
}

static void check_recorder(papigen_recorder recorder, const char *event, const char *reason) {
    for (int call = 0; call < 3; call++) {
        BEGIN(recorder, "outer");
        touch_in(recorder, "inner", 10);
        END(recorder, "outer");
    }
    pthread_t thread;
    pthread_create(&thread, NULL, leave_a_region_open, &recorder);
    pthread_join(thread, NULL);
    EQUAL(total_of(recorder, "outer/inner").calls, 3);
    EQUAL(total_of(recorder, "open").calls, 1);
    EQUAL(total_of(recorder, "open").is_partial, true);
    CONTAINS(shown(recorder, papigen_report_table), event);
    CONTAINS(shown(recorder, papigen_report_json), reason);
    OK(papigen_recorder_close(recorder, &error));
}

static void check_every_recorder(const char *reason) {
    papigen_recorder recorder = 0;
    EQUAL(is_available(), false);
    EQUAL(papigen_recorder_new(NAMES("perf::PAGE-FAULTS"), false, false, &recorder, &error) < 0,
          true);
    OK(papigen_recorder_new(NAMES("perf::PAGE-FAULTS"), true, false, &recorder, &error));
    check_recorder(recorder, "perf::PAGE-FAULTS", reason);
    OK(papigen_recorder_new(NULL, 0, true, false, &recorder, &error));
    check_recorder(recorder, "the default events", reason);
    OK(papigen_recorder_new_process(NULL, 0, true, false, &recorder, &error));
    check_recorder(recorder, "the default events", reason);
}

static void counters_are_available_here(void) {
    EQUAL(is_available(), true);
}

static void recorders_work_with_no_papi(void) {
    check_every_recorder("found no PAPI under PAPI_DIR=/no/such/prefix");
}

static void recorders_work_where_counters_are_forbidden(void) {
    forbid_counters();
    check_every_recorder("perf_event");
}

MAIN(TEST(counters_are_available_here, PLAIN), TEST(recorders_work_with_no_papi, NO_PAPI),
     TEST(recorders_work_where_counters_are_forbidden, PLAIN))
