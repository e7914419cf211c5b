/* One of four programs that record the same regions. It writes each path that it is given. */
#include "pages.h"

#include <papigen.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static papigen_recorder recorder;
static _Thread_local papigen_error error;

static void check(int status) {
    if (status != 0) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void *solve(void *unused) {
    check(papigen_recorder_begin(recorder, "solve", &error));
    touch_pages(1000);
    for (int i = 0; i < 3; i++) {
        check(papigen_recorder_begin(recorder, "=load, \"é\"", &error));
        touch_pages(500);
        check(papigen_recorder_end(recorder, "=load, \"é\"", &error));
    }
    check(papigen_recorder_end(recorder, "solve", &error));
    return unused;
}

int main(int argc, char **argv) {
    check(papigen_recorder_new(NULL, 0, false, false, &recorder, &error));
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        pthread_create(&threads[i], NULL, solve, NULL);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
    papigen_report report;
    check(papigen_recorder_report(recorder, &report, &error));
    for (int i = 1; i < argc; i++) {
        check(papigen_report_write(report, argv[i], NULL, &error));
    }
    return 0;
}
