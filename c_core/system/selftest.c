/* Runs the self-test's checks, and gives their outcomes as a table or as JSON. */
#define _GNU_SOURCE
#include "counting/coverage.h"
#include "libpapi/session.h"
#include "system/checks.h"
#include "system/loops.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/utsname.h>

static const char call[] = "selftest";
static const char *const verdicts[] = {"pass", "fail", "not available"};

/* Checks often share a reason, so a row has only its number in `reasons`. */
static void add_row(pg_text *text, const pg_outcome *outcome, pg_texts *reasons) {
    pg_text_printf(text, "%-34s%-13s", outcome->name, verdicts[outcome->verdict]);
    if (outcome->verdict == PG_NOT_AVAILABLE) {
        size_t index = pg_texts_find(reasons, outcome->reason.text);
        text->failed |= index == reasons->count && !pg_texts_add(reasons, outcome->reason.text);
        pg_text_printf(text, " [%zu]", index + 1);
    } else {
        pg_text_printf(text, isfinite(outcome->got) ? "%12.0f%12.0f" : "%12.0f   undefined",
                       outcome->expected, outcome->got);
        pg_text_printf(text, "  %.0f to %.0f", outcome->low, outcome->high);
    }
    if (outcome->verdict == PG_FAIL) {
        pg_text_add(text, "\n    counted as ");
        pg_text_printable(text, pg_text_string(&outcome->counted));
    }
    pg_text_add(text, "\n");
}

static void add_text_field(pg_text *text, const char *before, const char *key, const char *value) {
    pg_text_printf(text, "%s\"%s\": ", before, key);
    pg_text_json(text, value);
}

static void add_object(pg_text *text, const pg_outcome *outcome) {
    add_text_field(text, "\n    {", "name", outcome->name);
    add_text_field(text, ", ", "result", verdicts[outcome->verdict]);
    if (outcome->verdict == PG_NOT_AVAILABLE) {
        add_text_field(text, ", ", "reason", outcome->reason.text);
    } else {
        pg_text_printf(text, ", \"expected\": %.0f, \"low\": %.0f, \"high\": %.0f, \"got\": ",
                       outcome->expected, outcome->low, outcome->high);
        pg_text_printf(text, isfinite(outcome->got) ? "%.0f" : "null", outcome->got);
        add_text_field(text, ", ", "counted", pg_text_string(&outcome->counted));
    }
    pg_text_add(text, "}");
}

static void add_machine(pg_text *text) {
    struct utsname system = {0};
    char *doctor = NULL;
    uname(&system);
    text->failed |= papigen_doctor(&doctor, NULL) != PAPI_OK;
    add_text_field(text, ",\n  ", "architecture", system.machine);
    add_text_field(text, ",\n  ", "simulated", pg_simulated_model());
    add_text_field(text, ",\n  ", "kernel", system.release);
    add_text_field(text, ",\n  ", "doctor", doctor ? doctor : "");
    papigen_free(doctor);
}

static bool run_checks(pg_text *text, bool as_json, char *buffer) {
    size_t totals[PG_VERDICTS] = {0};
    pg_texts reasons = {0};
    if (as_json) {
        pg_text_add(text, "{\n  \"format\": 1,\n  \"checks\": [");
    } else {
        pg_text_printf(text, "%-34s%-13s%12s%12s  accepted\n", "check", "result", "expected",
                       "got");
    }
    for (size_t i = 0; i < pg_check_count; i++) {
        pg_outcome outcome = pg_run_check(i, buffer);
        if (as_json) {
            pg_text_add(text, i > 0 ? "," : "");
            add_object(text, &outcome);
        } else {
            add_row(text, &outcome, &reasons);
        }
        totals[outcome.verdict]++;
        pg_text_free(&outcome.counted);
    }
    for (size_t i = 0; i < reasons.count; i++) {
        pg_text_printf(text, "%s[%zu] ", i ? "" : "\n", i + 1);
        pg_text_printable(text, reasons.items[i]);
        pg_text_add(text, "\n");
    }
    pg_texts_free(&reasons);
    bool has_passed = totals[PG_PASS] > 0 && totals[PG_FAIL] == 0;
    if (as_json) {
        pg_text_printf(text, "\n  ],\n  \"passed\": %s", has_passed ? "true" : "false");
        add_machine(text);
        pg_text_add(text, "\n}\n");
    } else {
        pg_text_printf(text, "\n%zu passed, %zu failed, %zu not available\n", totals[PG_PASS],
                       totals[PG_FAIL], totals[PG_NOT_AVAILABLE]);
        if (pg_is_simulated()) {
            pg_note_simulated(text, pg_simulated_model());
        }
    }
    return has_passed;
}

int papigen_selftest(bool as_json, char **text, bool *has_passed, papigen_error *error) {
    PG_REQUIRE(text);
    PG_REQUIRE(has_passed);
    int status = pg_enter(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    pg_leave();
    char *buffer =
        mmap(NULL, PG_BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED) {
        return pg_fail_memory(error, call);
    }
    madvise(buffer, PG_BUFFER_BYTES, MADV_NOHUGEPAGE); /* so that each page faults */
    pg_text results = {0};
    *has_passed = run_checks(&results, as_json, buffer);
    munmap(buffer, PG_BUFFER_BYTES);
    return pg_text_result(&results, text, call, error);
}
