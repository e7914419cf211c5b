/* A cure must be one that works for the user who reads it. */
#define _GNU_SOURCE
#include "harness.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void under_seccomp_the_filter_is_named(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT(steps), steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        skip_because("this kernel has no seccomp filters");
    }
    FAILS(papigen_query_event(FAULTS, &error), PAPI_EPERM, "seccomp profile");
    FAILS(papigen_query_event("context-switches", &error), PAPI_EPERM, "seccomp profile");
    CONTAINS(doctor(), "a seccomp filter refuses");
    CHECK(!strstr(doctor(), "as root"));
}

/* Only this process sees the other value. */
static void at_level_3_root_is_given_the_sysctl(void) {
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) != 0) {
        skip_because("this user may not have mounts of its own");
    }
    char path[] = "/tmp/papigen-paranoid-XXXXXX";
    int file = mkstemp(path);
    EQUAL(write(file, "3\n", 2), 2);
    close(file);
    EQUAL(mount(path, "/proc/sys/kernel/perf_event_paranoid", "none", MS_BIND, NULL), 0);
    unlink(path);
    FAILS(papigen_query_event(FAULTS, &error), PAPI_EPERM, "sysctl kernel.perf_event_paranoid=2");
    CONTAINS(doctor(), "sysctl kernel.perf_event_paranoid=2");
    CHECK(!strstr(doctor(), "as root"));
}

static void root_without_capabilities_is_not_told_to_be_root(void) {
    if (geteuid() != 0 || paranoia() != 2) {
        skip_because("this is not root at perf_event_paranoid 2");
    }
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {{0}};
    EQUAL(syscall(SYS_capset, &header, none), 0);
    FAILS(papigen_query_event("context-switches", &error), PAPI_EPERM, "CAP_PERFMON");
    CONTAINS(error.cure, "Run `sysctl kernel.perf_event_paranoid=1`");
    CHECK(!strstr(error.cure, "as root"));
}

MAIN(TEST(under_seccomp_the_filter_is_named, PLAIN),
     TEST(at_level_3_root_is_given_the_sysctl, PLAIN),
     TEST(root_without_capabilities_is_not_told_to_be_root, PLAIN))
