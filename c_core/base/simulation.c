#define _GNU_SOURCE
#include "base/simulation.h"

#include "base/files.h"
#include "base/text.h"
#include "base/valgrind.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* The start of the log keeps Valgrind's own messages. */
enum { KEPT_LOG_BYTES = 16 << 10, MOST_LOG_BYTES = 128 << 10 };

static char folder[PATH_MAX], model[PG_MODEL_SIZE];
static _Thread_local int hidden_depth;

static bool join(const char *path) {
    char name[PATH_MAX + sizeof "/model"];
    snprintf(folder, sizeof folder, "%s", path);
    snprintf(name, sizeof name, "%s/model", path);
    return pg_read_line(AT_FDCWD, name, model, sizeof model);
}

/* A file that Valgrind maps for vgdb shows the folder. A variable would not reach a child with a
 * new environment, which would then take the kernel's counts of the simulator for its own. Nor
 * would the open log do: newer releases of Valgrind hide their descriptors. */
static void detect(void) {
    FILE *maps =
        pg_ask_valgrind(PG_IS_VALGRIND_RUNNING, NULL) ? fopen("/proc/self/maps", "re") : NULL;
    char *line = NULL;
    for (size_t room = 0; maps && !model[0] && getline(&line, &room, maps) > 0;) {
        if (fnmatch("*/papi-simulation-*/new-*", line, 0) == 0) {
            *strrchr(line, '/') = '\0';
            if (!join(strchr(line, '/'))) {
                strcpy(model, "unknown");
            }
        }
    }
    free(line);
    if (maps) {
        fclose(maps);
    }
}

const char *pg_simulated_model(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return model;
}

int papigen_simulated_model(char **name, papigen_error *error) {
    const char *call = "simulated_model";
    PG_REQUIRE(name);
    return pg_give_text(pg_simulated_model(), name, call, error);
}

int papigen_watch_simulation(const char *path, papigen_error *error) {
    const char *call = "watch_simulation";
    PG_REQUIRE(path);
    return pg_is_simulated() || join(path)
               ? PAPI_OK
               : pg_fail(error, PAPI_ESYS, call, "Leave its folder in place.",
                         "the simulation's model cannot be read (%s)", strerror(errno));
}

void pg_hide_from_simulator(void) {
    if (model[0] && hidden_depth++ == 0) {
        pg_ask_valgrind(PG_TOGGLE_COLLECTION, NULL);
    }
}

void pg_show_to_simulator(void) {
    if (model[0] && hidden_depth > 0 && --hidden_depth == 0) {
        pg_ask_valgrind(PG_TOGGLE_COLLECTION, NULL);
    }
}

/* Callgrind's status, as far as it has been read. */
typedef struct status {
    bool wants_all_threads, has_thread;
    long thread; /* Valgrind's number for the one that is wanted, or 0 for the calling one */
    pg_simulated_totals of_thread, of_all;
} status;

static void take_line(status *found, char *line) {
    if (pg_has_prefix(line, "current-tid:")) {
        long own = strtol(line + strlen("current-tid:"), NULL, 10);
        found->thread = found->thread ? found->thread : own;
    } else if (pg_has_prefix(line, "part:")) {
        /* Each dump, as before an exec that then fails, takes the threads' counts back to 0. */
        found->of_thread.losses = found->of_all.losses = strtol(line + strlen("part:"), NULL, 10);
    } else if (pg_has_prefix(line, "events-")) {
        long thread = strtol(line + strlen("events-"), &line, 10);
        /* Other such lines are for a thread's frames. Zeros at the end are left out. */
        bool is_total = *line++ == ':';
        found->has_thread |= is_total && thread == found->thread;
        for (size_t i = 0; is_total && i < PG_SIMULATED_COUNTS; i++) {
            int64_t count = strtoll(line, &line, 10);
            found->of_all.counts[i] += count;
            found->of_thread.counts[i] += thread == found->thread ? count : 0;
        }
    }
}

/* Hidden work still passes through the simulated caches, so the buffer is small. */
static void read_status(int log, off_t offset, status *found) {
    char text[1024];
    bool is_line_start = true;
    for (ssize_t size; (found->wants_all_threads || !found->has_thread) &&
                       (size = pread(log, text, sizeof text, offset)) > 0;) {
        char *line = text;
        for (char *end; (end = memchr(line, '\n', (size_t)(text + size - line))); line = end + 1) {
            *end = '\0';
            if (is_line_start) {
                take_line(found, line);
            }
            is_line_start = true;
        }
        is_line_start = line > text; /* or else a function's long name fills the buffer */
        offset += is_line_start ? line - text : size;
    }
}

/* Valgrind writes on at its own offset, so the log keeps its length, and becomes a hole. */
static int empty_log(int log) {
    struct stat file;
    bool is_done = fstat(log, &file) == 0 &&
                   (file.st_blocks * S_BLKSIZE < MOST_LOG_BYTES ||
                    (ftruncate(log, KEPT_LOG_BYTES) == 0 && ftruncate(log, file.st_size) == 0));
    return is_done ? 0 : errno;
}

static int read_own(status *found) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%d.log", folder, getpid());
    int log = open(path, O_RDWR | O_CLOEXEC);
    if (log < 0) {
        return errno;
    }
    /* This keeps out other threads, also those that use another copy of the core. */
    while (flock(log, LOCK_EX) != 0 && errno == EINTR) {
    }
    off_t start = lseek(log, 0, SEEK_END);
    pg_ask_valgrind(PG_RUN_MONITOR_COMMAND, "status internal");
    read_status(log, start, found);
    int why = found->has_thread ? empty_log(log) : ENODATA;
    flock(log, LOCK_UN); /* closing would not, if a forked child has the descriptor too */
    close(log);
    return why;
}

int pg_simulated_thread(pg_simulated_totals *totals) {
    pg_hide_from_simulator();
    status found = {0};
    int why = read_own(&found);
    *totals = found.of_thread;
    pg_show_to_simulator();
    return why;
}

pg_instructions pg_simulated_instructions(int thread) {
    pg_hide_from_simulator();
    status found = {.wants_all_threads = true, .thread = thread};
    read_own(&found);
    pg_show_to_simulator();
    return (pg_instructions){(int)found.thread, found.of_thread.counts[PG_FETCHES],
                             found.of_all.counts[PG_FETCHES]};
}

/* The ledger cannot ask a process that waits for its answer, so that one adds its own counts. */
typedef struct answer {
    pg_simulated_totals totals;
    int64_t includes_asker, error;
} answer;

static int ask_ledger(const int32_t question[3], answer *got) {
    int place = open(folder, O_PATH | O_CLOEXEC);
    int ledger = place < 0 ? -1 : socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* The folder's own path may be too long for an address. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/ledger", place);
    ssize_t size = -1;
    if (ledger >= 0 &&
        TEMP_FAILURE_RETRY(connect(ledger, (struct sockaddr *)&address, sizeof address)) == 0 &&
        TEMP_FAILURE_RETRY(send(ledger, question, 3 * sizeof *question, MSG_NOSIGNAL)) > 0) {
        size = TEMP_FAILURE_RETRY(recv(ledger, got, sizeof *got, 0));
    }
    int why = size == sizeof *got ? (int)got->error : size < 0 ? errno : ECONNRESET;
    if (ledger >= 0) {
        close(ledger);
    }
    if (place >= 0) {
        close(place);
    }
    return why;
}

/* Until the ledger has made this file, it has nothing to add. Waiting for it would give a run
 * time's polling threads more to do on a busy machine. */
static bool has_family(void) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%d.family", folder, getpid());
    return access(path, F_OK) == 0 || errno != ENOENT;
}

int pg_simulated_process(int process, bool from_exec, pg_simulated_totals *totals) {
    pg_hide_from_simulator();
    answer others = {.includes_asker = true};
    status own = {.wants_all_threads = true};
    int why = process == getpid() && !has_family()
                  ? 0
                  : ask_ledger((const int32_t[]){process, getpid(), from_exec}, &others);
    why = why == 0 && others.includes_asker ? read_own(&own) : why;
    *totals = others.totals;
    totals->losses += own.of_all.losses;
    for (size_t i = 0; i < PG_SIMULATED_COUNTS; i++) {
        totals->counts[i] += own.of_all.counts[i];
    }
    pg_show_to_simulator();
    return why;
}
