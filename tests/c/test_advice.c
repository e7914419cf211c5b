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

/* Only this process sees the other value, and the kernel goes by the real one. */
static void count_at_level(void *level) {
    char path[] = "/tmp/papigen-paranoid-XXXXXX";
    int file = mkstemp(path);
    EQUAL(write(file, level, 1), 1);
    close(file);
    EQUAL(mount(path, "/proc/sys/kernel/perf_event_paranoid", "none", MS_BIND, NULL), 0);
    unlink(path);
    ABOUT(count_touching(SET(FAULTS), 1000), 1000);
    OK(papigen_query_event("context-switches", &error));
    EQUAL(umount("/proc/sys/kernel/perf_event_paranoid"), 0);
}

/* libpapi switches the CPU's events off at 3, and from PAPI 7.2 at any level above it too. */
static void the_kernel_decides_what_root_counts_at_a_high_level(void) {
    need_kernel_domain();
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) != 0) {
        skip_because("this user may not have mounts of its own");
    }
    for (const char *level = "34"; *level; level++) {
        in_child(count_at_level, (void *)level);
    }
}

static void cap_perfmon_lets_an_ordinary_user_count_the_kernel(void) {
    enum { PERFMON = 38, NOBODY = 65534 };
    if (geteuid() != 0 || paranoia() < 2 || !may_count_kernel()) {
        skip_because("this is not root, with the kernel closed to other users");
    }
    EQUAL(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0), 0);
    EQUAL(setresuid(NOBODY, NOBODY, NOBODY), 0);
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct rights[2] = {{0}};
    rights[0].effective = rights[0].permitted = 1 << CAP_DAC_READ_SEARCH; /* to load PAPI */
    rights[1].effective = rights[1].permitted = 1 << (PERFMON - 32);
    if (syscall(SYS_capset, &header, rights) != 0) {
        skip_because("this root cannot pass on CAP_PERFMON");
    }
    OK(papigen_set_domain(PAPI_DOM_USER | PAPI_DOM_KERNEL, &error));
    papigen_set set = SET(FAULTS, "context-switches");
    int64_t values[2];
    OK(papigen_start(set, &error));
    usleep(1000);
    OK(papigen_stop(set, values, 2, &error));
    CHECK(values[1] > 0);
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
     TEST(the_kernel_decides_what_root_counts_at_a_high_level, PLAIN),
     TEST(cap_perfmon_lets_an_ordinary_user_count_the_kernel, PLAIN),
     TEST(root_without_capabilities_is_not_told_to_be_root, PLAIN))
