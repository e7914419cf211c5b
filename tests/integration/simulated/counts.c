/* Prints what the simulator counts for work of a known size: a name and a count on each line. */
#define _GNU_SOURCE
#include "instructions.h"

#include <glob.h>
#include <papigen.h>
#include <pthread.h>
#include <signal.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORK = 2000000, WALK_BYTES = 8 << 20, LINE_BYTES = 64 };

static char *program;
static long amount;
static papigen_error error;

static void require(int status) {
    if (status != 0) {
        printf("%s\n", error.message);
        exit(1);
    }
}

static void *work(void *unused) {
    run_instructions(amount);
    return unused;
}

static void own_thread(void) {
    work(NULL);
}

static void two_threads(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], NULL, work, NULL);
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
    }
}

/* A child that took over its parent's counts would count the parent's work again. */
static void parent_and_fork(void) {
    work(NULL);
    if (fork() == 0) {
        work(NULL);
        _exit(0);
    }
    wait(NULL);
}

static void fork_then_exec(void) {
    char text[32];
    snprintf(text, sizeof text, "%010ld", amount);
    if (fork() == 0) {
        work(NULL);
        execl(program, program, text, NULL);
    }
    wait(NULL);
}

static int to_child[2], from_child[2];

static void running_child(void) {
    char done;
    require(write(to_child[1], &amount, sizeof amount) < 0 || read(from_child[0], &done, 1) < 0);
}

static pid_t start_running_child(void) {
    require(pipe(to_child) || pipe(from_child));
    pid_t child = fork();
    while (child == 0 && read(to_child[0], &amount, sizeof amount) > 0) {
        work(NULL);
        require(write(from_child[1], "!", 1) < 0);
    }
    return child;
}

static void walk(void) {
    static volatile char *memory;
    memory = memory ? memory : calloc(1, WALK_BYTES);
    for (long i = 0; amount > 2 && i < WALK_BYTES; i += LINE_BYTES) {
        (void)memory[i];
    }
}

static papigen_set new_set(const char *event, bool is_process) {
    papigen_set set = 0;
    require(papigen_create_eventset(&set, &error));
    require(papigen_add_event(set, event, &error));
    require(is_process ? papigen_attach_process(set, 0, &error) : 0);
    return set;
}

static __attribute__((noinline)) int64_t count(papigen_set set, void (*what)(void), long size) {
    int64_t value = 0;
    amount = size;
    require(papigen_start(set, &error));
    what();
    require(papigen_stop(set, &value, 1, &error));
    return value;
}

/* Prints what more work adds. A first call binds symbols and opens the counters. */
static void show(const char *name, papigen_set set, void (*what)(void)) {
    count(set, what, 2);
    int64_t less = count(set, what, 2);
    printf("%s %lld\n", name, (long long)(count(set, what, 2 + WORK) - less));
    fflush(stdout);
}

static long long log_bytes(void) {
    char path[4096];
    struct stat file = {0};
    snprintf(path, sizeof path, "%s/papi-simulation-*/%d.log", getenv("TMPDIR"), getpid());
    glob_t found;
    require(glob(path, 0, NULL, &found) || stat(found.gl_pathv[0], &file));
    return (long long)file.st_blocks * 512;
}

static papigen_set in_handler;

static void count_in_handler(int number) {
    int64_t value = number;
    require(papigen_start(in_handler, &error));
    own_thread();
    printf("handler_is_an_error %d\n", papigen_stop(in_handler, &value, 1, &error) == PAPI_ENOSUPP);
}

int main(int argument_count, char **arguments) {
    program = arguments[0];
    if (argument_count > 1) {
        amount = strtol(arguments[1], NULL, 10);
        own_thread();
        return 0;
    }
    papigen_set thread = new_set("PAPI_TOT_INS", false), process = new_set("instructions", true);
    show("thread", thread, own_thread);
    show("branches", new_set("PAPI_BR_CN", false), own_thread);
    show("walk", new_set("PAPI_L1_DCM", false), walk);
    show("other_threads", thread, two_threads);
    show("threads", process, two_threads);
    show("fork", process, parent_and_fork);
    show("thread_across_fork", thread, parent_and_fork);
    show("exec", process, fork_then_exec);
    in_handler = thread;
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = count_in_handler}, NULL);
    raise(SIGUSR2);
    pid_t child = start_running_child();
    show("running_child", process, running_child);

    int64_t value = 0;
    require(papigen_start(process, &error));
    kill(child, SIGKILL);
    wait(NULL);
    printf("killed_child_is_an_error %d\n",
           papigen_stop(process, &value, 1, &error) == PAPI_ECLOST);

    require(papigen_start(thread, &error));
    for (int i = 0; i < 1000; i++) {
        require(papigen_read(thread, &value, 1, &error));
    }
    printf("each_read %lld\nlog_bytes %lld\n", (long long)value / 1000, log_bytes());
    execl("/no/such/program", "program", NULL);
    printf("failed_exec_is_an_error %d\n", papigen_stop(thread, &value, 1, &error) == PAPI_ECLOST);
    return 0;
}
