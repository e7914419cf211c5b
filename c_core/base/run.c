#define _GNU_SOURCE
#include "base/run.h"

#include "base/clocks.h"
#include "base/family.h"
#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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

static bool runs_same_program(int process, int other) {
    char paths[2][32];
    struct stat files[2];
    snprintf(paths[0], sizeof paths[0], "/proc/%d/exe", process);
    snprintf(paths[1], sizeof paths[1], "/proc/%d/exe", other);
    return stat(paths[0], &files[0]) == 0 && stat(paths[1], &files[1]) == 0 &&
           files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
}

/* A worker is a fork that runs its parent's program, or a process of Python's multiprocessing. */
static bool is_worker(int process, int parent) {
    enum { FORKED_WITHOUT_EXEC = 0x40 };
    char command[PG_COMMAND_SIZE];
    pg_read_command(process, command);
    bool is_fork = pg_stat_number(process, PG_STAT_FLAGS) & FORKED_WITHOUT_EXEC;
    return (is_fork || strstr(command, " -c from multiprocessing.")) &&
           runs_same_program(process, parent);
}

static void find_run(void) {
    /* If this is a fork, the process that loaded papigen is surely of its run. */
    int first = loading_process;
    for (int parent; is_worker(first, parent = (int)pg_stat_number(first, PG_STAT_PARENT));) {
        first = parent;
    }
    char boot[40] = "";
    pg_read_line(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    int64_t ticks = pg_stat_number(first, PG_STAT_START);
    int64_t booted_ns = pg_clock_ns(CLOCK_REALTIME) - pg_clock_ns(CLOCK_BOOTTIME);
    /* Without /proc, or if that process has gone, the time of loading stands for the start. Forks
     * inherit that too. */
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
