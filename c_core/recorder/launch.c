#define _GNU_SOURCE
#include "recorder/launch.h"

#include "base/clocks.h"
#include "base/run.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* When one launcher runs another, both set their variables. The inner one is listed first. */
static const struct {
    const char *rank, *size;
    const char *required; /* must be set too, if other programs use the same names */
} launchers[] = {
    {"RANK", "WORLD_SIZE", "LOCAL_RANK"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", NULL},
    {"PMI_RANK", "PMI_SIZE", NULL},
    {"PALS_RANKID", "PMI_SIZE", NULL},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL},
    {"PMIX_RANK", "SLURM_NTASKS", NULL},
    {"SLURM_PROCID", "SLURM_NTASKS", NULL},
};

static const char *const job_variables[] = {
    "SLURM_JOB_ID",       "SLURM_STEP_ID", "PBS_JOBID",      "LSB_JOBID",
    "FLUX_JOB_ID",        "PALS_APID",     "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
    "TORCHELASTIC_RUN_ID"};

/* Returns -1 unless the text is a whole number of 0 or more. */
static int whole_number(const char *text) {
    char *end = NULL;
    long number = text && *text ? strtol(text, &end, 10) : -1;
    return number < 0 || number > INT_MAX || *end ? -1 : (int)number;
}

/* A Slurm batch script gets the variables of the job's task 0, although it runs alone. */
static bool is_batch_script(const char *rank_variable) {
    return strcmp(rank_variable, "SLURM_PROCID") == 0 && whole_number(getenv(rank_variable)) == 0 &&
           getenv("SLURM_JOB_ID") && !getenv("SLURM_STEP_ID") && !getenv("SLURM_STEPID");
}

static void find_job(pg_launch *launch) {
    for (size_t i = 0; i < sizeof job_variables / sizeof *job_variables; i++) {
        const char *value = getenv(job_variables[i]);
        size_t used = strlen(launch->job);
        if (value && *value) {
            snprintf(&launch->job[used], sizeof launch->job - used, "%s%s", used ? "/" : "", value);
        }
    }
}

/* MPICH names no job, but each rank has a socket to the process that started it. */
static void find_launcher(pg_launch *launch) {
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    int socket = whole_number(getenv("PMI_FD"));
    if (socket >= 0 && getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.pid > 0) {
        snprintf(launch->launcher, sizeof launch->launcher, "%d", (int)peer.pid);
    }
}

int pg_launch_find(pg_launch *launch, const char *call, papigen_error *error) {
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const char *text = getenv(launchers[i].rank);
        int rank = whole_number(text), size = whole_number(getenv(launchers[i].size));
        bool is_doubtful =
            launchers[i].required && (!getenv(launchers[i].required) || rank < 0 || size < 2);
        if (!text || !*text || is_doubtful || is_batch_script(launchers[i].rank)) {
            continue;
        }
        if (rank < 0) {
            return pg_fail(error, PAPI_EINVAL, call, "Set it to this process's rank, or unset it.",
                           "%s is not a whole number", launchers[i].rank);
        }
        int in_step = whole_number(getenv("SLURM_STEP_NUM_TASKS"));
        size = in_step > 0 && strcmp(launchers[i].size, "SLURM_NTASKS") == 0 ? in_step : size;
        *launch = (pg_launch){.is_launched = true, .rank = rank, .size = size > rank ? size : 0};
        break;
    }
    find_job(launch);
    find_launcher(launch);
    pg_this_run(); /* now, while the parent of a worker is still there to be found */
    return 0;
}

pg_author pg_launch_author(const pg_launch *launch) {
    return (pg_author){true, launch->is_launched && launch->size != 1, launch->rank};
}

void pg_name_source(char source[PG_SOURCE_SIZE], int rank) {
    static unsigned serial;
    snprintf(source, PG_SOURCE_SIZE, "%d-%d-%u-%lld", rank, (int)getpid(), serial++,
             (long long)pg_clock_ns(CLOCK_REALTIME));
}

/* A virtual machine's CPU may have a name as vague as "AMD EPYC", so the numbers are added. */
static const char *cpu_model(void) {
    static const char *const keys[] = {"cpu family\t", "model\t", "model name\t",
                                       "CPU implementer\t", "CPU part\t"};
    static char model[200];
    FILE *file = *model ? NULL : fopen("/proc/cpuinfo", "re");
    /* An empty line ends the first CPU. */
    for (char line[256]; file && fgets(line, sizeof line, file) && *line != '\n';) {
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
            size_t used = strlen(model);
            if (pg_has_prefix(line, keys[i]) && strchr(line, ':')) {
                snprintf(&model[used], sizeof model - used, "%s%s", used ? "/" : "",
                         pg_trim(strchr(line, ':') + 1));
            }
        }
    }
    if (file) {
        fclose(file);
    }
    return model;
}

void pg_launch_report(pg_report *report, const pg_launch *launch, const char *source,
                      int64_t numbers[PG_RECORDING_NUMBERS]) {
    const pg_run *run = pg_this_run();
    char host[HOST_NAME_MAX + 1] = "", command[PG_COMMAND_SIZE], start[32] = "";
    gethostname(host, sizeof host - 1);
    pg_read_command(getpid(), command);
    struct tm utc;
    time_t seconds = (time_t)(run->loaded_ns / 1000000000);
    size_t length = strftime(start, sizeof start, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));
    snprintf(start + length, sizeof start - length, ".%06dZ",
             (int)(run->loaded_ns % 1000000000 / 1000));
    numbers[PG_PROCESS] = getpid();
    numbers[PG_RUN_START_US] = run->started_ns / 1000;
    const char *texts[] = {host,    command,          start,      launch->job,
                           run->id, launch->launcher, cpu_model()};
    pg_report_add_recording(report, texts, numbers);
    report->author = pg_launch_author(launch);
    report->launched_ranks = launch->size;
    pg_report_add_text(report, &report->sources, source);
}
