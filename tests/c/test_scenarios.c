/* Interprets tests/scenarios/scenarios.txt, as the tests of each binding do. */
#define _GNU_SOURCE
#include "harness.h"

#include <semaphore.h>

enum { MOST = 8, LONG_NAME = 1024 };

typedef struct worker {
    pthread_t thread;
    bool is_alive;
    sem_t has_work, is_done;
} worker;

static worker workers[2];
static papigen_set sets[128]; /* by the first letter of the name */
/* The step in hand. A NULL call ends the thread. */
static char *call_text, *expected;
static int line_number;

#define HERE "scenarios.txt", line_number

static char *next_word(char **text) {
    return strtok_r(*text, " ", text);
}

static const char *decode(char *word) {
    static char long_name[LONG_NAME + 1];
    if (strcmp(word, "long") == 0) {
        return memset(long_name, 'x', LONG_NAME);
    }
    if (strcmp(word, "%%") == 0) {
        return "";
    }
    char *to = word;
    for (const char *from = word; *from;) {
        bool is_escape = *from == '%';
        *to++ = is_escape ? (char)strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from;
        from += is_escape ? 3 : 1;
    }
    *to = '\0';
    return word;
}

typedef struct outcome {
    int64_t counts[MOST];
    const char **names;
    size_t size;
} outcome;

static int make_call(outcome *got) {
    const char *verb = next_word(&call_text);
    const char *name = next_word(&call_text);
    const char *words[MOST] = {""};
    size_t count = 0;
    for (char *word = NULL; count < MOST && (word = next_word(&call_text));) {
        words[count++] = decode(word);
    }
#define IS(text) (strcmp(verb, text) == 0)
    if (IS("touch")) {
        touch(strtol(name, NULL, 10));
        return PAPI_OK;
    }
    papigen_set *set = &sets[name[0] & 127];
    int events = 0;
    papigen_num_events(*set, &events, NULL);
    got->size = (size_t)events;
    size_t room = strstr(verb, "_short") ? got->size - 1 : MOST;
    for (size_t i = 0; i < MOST; i++) {
        got->counts[i] = IS("accum") ? strtol(words[0], NULL, 10) : -1;
    }
    // clang-format off
    if (IS("new")) { return papigen_new_eventset(words, count, set, &error); }
    if (IS("add")) { return papigen_add_events(*set, words, count, &error); }
    if (IS("remove")) { return papigen_remove_events(*set, words, count, &error); }
    if (IS("start")) { return papigen_start(*set, &error); }
    if (IS("reset")) { return papigen_reset(*set, &error); }
    if (IS("cleanup")) { return papigen_cleanup_eventset(*set, &error); }
    if (IS("close")) { return papigen_close(*set, &error); }
    if (IS("accum")) { return papigen_accum(*set, got->counts, room, &error); }
    if (IS("names")) { return papigen_event_names(*set, &got->names, &got->size, &error); }
    if (IS("read") || IS("read_short")) { return papigen_read(*set, got->counts, room, &error); }
    if (IS("stop") || IS("stop_short")) { return papigen_stop(*set, got->counts, room, &error); }
    // clang-format on
    give_up(HERE, "unknown call %s", verb);
}

static void take_step(void) {
    outcome got = {0};
    int status = make_call(&got);
    const char *kind = next_word(&expected);
    if (strcmp(kind, "error") == 0) {
        const char *code = next_word(&expected);
        check_contains(status ? error.name : "success", code, HERE);
        check_status(status, error.code, expected, HERE);
        return;
    }
    check_status(status, PAPI_OK, "", HERE);
    for (size_t i = 0; strcmp(kind, "ok") != 0 && i < got.size; i++) {
        char *word = next_word(&expected);
        if (!word || (got.names && strcmp(got.names[i], word) != 0)) {
            give_up(HERE, "value %zu is not as expected", i);
        }
        if (!got.names) {
            int64_t low = strtoll(word, &word, 10);
            check_range(got.counts[i], low, word[2] ? strtoll(word + 2, NULL, 10) : INT64_MAX,
                        HERE);
        }
    }
    if (next_word(&expected)) {
        give_up(HERE, "too few values");
    }
    papigen_free((void *)got.names);
}

static void *work(void *argument) {
    worker *self = argument;
    while (sem_wait(&self->has_work) == 0 && call_text) {
        take_step();
        sem_post(&self->is_done);
    }
    return NULL;
}

static void end(worker *chosen) {
    if (chosen->is_alive) {
        call_text = NULL;
        sem_post(&chosen->has_work);
        pthread_join(chosen->thread, NULL);
        chosen->is_alive = false;
    }
}

static void end_scenario(void) {
    for (size_t i = 0; i < COUNT(sets); i++) {
        OK(papigen_close(sets[i], &error));
    }
    end(&workers[0]);
    end(&workers[1]);
}

static void dispatch(char *line) {
    worker *chosen = &workers[strsep(&line, "|")[0] == 'B'];
    call_text = strsep(&line, "|");
    expected = line;
    CHECK(call_text && expected);
    if (strcmp(call_text, " exit ") == 0) {
        end(chosen);
        return;
    }
    if (!chosen->is_alive) {
        sem_init(&chosen->has_work, 0, 0);
        sem_init(&chosen->is_done, 0, 0);
        chosen->thread = spawn(work, chosen);
        chosen->is_alive = true;
    }
    sem_post(&chosen->has_work);
    sem_wait(&chosen->is_done);
}

static void every_scenario_holds(void) {
    FILE *table = fopen(beside_tests("scenarios/scenarios.txt"), "r");
    CHECK(table);
    int scenarios = 0;
    bool is_left_out = false;
    char line[512];
    while (fgets(line, sizeof line, table)) {
        line_number++;
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "scenario ", strlen("scenario ")) == 0) {
            end_scenario();
            scenarios++;
            is_left_out = strstr(line, "scenario nesting") && getenv("PAPIGEN_ENGINE");
        } else if (line[0] && line[0] != '#' && !is_left_out) {
            dispatch(line);
        }
    }
    end_scenario();
    fclose(table);
    CHECK(scenarios > 0);
}

static void every_scenario_holds_on_an_unknown_cpu(void) {
    every_scenario_holds();
}

static void every_scenario_but_nesting_holds_on_libpapis_engine(void) {
    every_scenario_holds();
}

MAIN(TEST(every_scenario_but_nesting_holds_on_libpapis_engine, LIBPAPI_ENGINE),
     TEST(every_scenario_holds, PLAIN), TEST(every_scenario_holds_on_an_unknown_cpu, GENERIC_CPU))
