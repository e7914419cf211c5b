#define _GNU_SOURCE
#include "base/run.h"

#include "base/clocks.h"
#include "base/family.h"
#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pg_run run;
static int loading_process;

__attribute__((constructor)) static void note_loading(void) {
    run.loaded_ns = pg_clock_ns(CLOCK_REALTIME);
    loading_process = getpid();
}

void pg_read_command(int process, char command[PG_COMMAND_SIZE]) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, command, PG_COMMAND_SIZE - 1);
    command[length > 0 ? length : 0] = '\0';
    for (ssize_t i = 0; i < length - 1; i++) {
        command[i] = command[i] ? command[i] : ' ';
    }
    if (file >= 0) {
        close(file);
    }
}

/* A worker is a fork that runs its parent's program, or a process of Python's multiprocessing. */
static bool is_worker(int process, int parent) {
    enum { FORKED_WITHOUT_EXEC = 0x40 };
    char own[PG_COMMAND_SIZE], parents[PG_COMMAND_SIZE];
    pg_read_command(process, own);
    pg_read_command(parent, parents);
    bool is_fork = pg_stat_number(process, PG_STAT_FLAGS) & FORKED_WITHOUT_EXEC;
    return parent > 0 && *parents &&
           ((is_fork && strcmp(own, parents) == 0) || strstr(own, " -c from multiprocessing."));
}

static void find_run(void) {
    int first = getpid();
    for (int parent; is_worker(first, parent = (int)pg_stat_number(first, PG_STAT_PARENT));) {
        first = parent;
    }
    char boot[40] = "";
    pg_read_line(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    int64_t ticks = pg_stat_number(first, PG_STAT_START);
    int64_t booted_ns = pg_clock_ns(CLOCK_REALTIME) - pg_clock_ns(CLOCK_BOOTTIME);
    /* Without /proc, the time of loading stands for the start. Forks inherit that too. */
    snprintf(run.id, sizeof run.id, "%.8s-%d-%lld", boot, ticks ? first : loading_process,
             (long long)(ticks ? ticks : run.loaded_ns));
    run.started_ns = booted_ns + ticks * (1000000000 / sysconf(_SC_CLK_TCK));
    if (!ticks || run.started_ns > run.loaded_ns) {
        run.started_ns = run.loaded_ns;
    }
    /* The start is too coarse to tell a quick rerun's file from ours, so it is the last resort. */
    run.earliest_ns = first == loading_process ? run.loaded_ns : run.started_ns;
}

const pg_run *pg_this_run(void) {
    if (!run.id[0]) {
        find_run();
    }
    return &run;
}
