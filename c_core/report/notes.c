/* What qualifies a report's figures is data. This file makes the sentences that people read. */
#define _GNU_SOURCE
#include "report/report.h"

#include "counting/coverage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* docs/reports.md lists the codes. In a sentence, $S is the note's subject, $N its number, $D its
 * detail, and $s the s of a plural. */
static const struct note_kind {
    const char *code;
    bool is_warning; /* or else a line of the coverage */
    const char *sentence;
} note_kinds[] = {
    {"calls_failed", true, "$N call$s to $S a region failed. The first: $D"},
    {"row_left_out", true, "$S on thread $N $D"},
    {"row_too_large", true, "a row was left out, because its totals would not fit in 64 bits"},
    {"calls_uncounted", true, "no call of $S was counted, so it has times and no counts"},
    {"file_left_out", true, "left out $D"},
    {"several_runs", true, "these files are not of one run: $D"},
    {"runs_unknown", true, "no launcher says that $D are of one run"},
    {"run_failed", true, "$S ended with status $N"},
    {"run_interrupted", true, "$S was interrupted"},
    {"run_left_out", true, "$S is left out, and no later run was made"},
    {"child_outlived", true,
     "a child outlived the command, and the rest of its work was not counted. Have the command "
     "wait for it"},
    {"counting_stopped", true,
     "the kernel stopped counting at $S, as it does at a program that is set-user-ID, has file "
     "capabilities or is not readable. Its work was not counted"},
    {"counting_unwatched", true, "the kernel may have stopped counting unnoticed, because $D"},
    {"older_warning", true, "$D"},
    {"regions_overlap", false,
     "Different regions were open at once. Each holds all that the process did meanwhile, so do "
     "not add them up."},
    {"older_shortfall", false, "$D"},
    {"remark", false, "$D"},
};

/* A newer release may have written a code that this one does not know. */
static struct note_kind kind_of(const pg_note *note) {
    for (size_t i = 0; i < sizeof note_kinds / sizeof *note_kinds; i++) {
        if (strcmp(note_kinds[i].code, note->texts.items[PG_CODE]) == 0) {
            return note_kinds[i];
        }
    }
    return (struct note_kind){"", true, "$C: $S $D"};
}

void pg_report_add_note(pg_report *report, const char *const texts[PG_NOTE_TEXTS], int64_t number) {
    pg_note *grown = realloc(report->notes, (report->note_count + 1) * sizeof *grown);
    if (!grown) {
        report->failed = true;
        return;
    }
    report->notes = grown;
    pg_note *added = &grown[report->note_count++];
    *added = (pg_note){.number = number};
    for (size_t i = 0; i < PG_NOTE_TEXTS; i++) {
        pg_report_add_text(report, &added->texts, texts[i] ? texts[i] : "");
    }
}

static void add_sentence(pg_text *out, const pg_note *note, const char *sentence) {
    char *const *texts = note->texts.items;
    pg_text_printf(out, "%s%s", texts[PG_FILE], *texts[PG_FILE] ? ": " : "");
    for (const char *letter = sentence; *letter; letter++) {
        if (*letter != '$') {
            pg_text_bytes(out, letter, 1);
        } else if (*++letter == 'N') {
            pg_text_printf(out, "%" PRId64, note->number);
        } else if (*letter == 's') {
            pg_text_add(out, note->number == 1 ? "" : "s");
        } else {
            pg_text_add(out, texts[*letter == 'C'   ? PG_CODE
                                   : *letter == 'S' ? PG_SUBJECT
                                                    : PG_DETAIL]);
        }
    }
}

/* Moves the text into the list, unless it is empty. Returns false when out of memory. */
static bool move_line(pg_texts *lines, pg_text *line) {
    if (line->size > 0 && line->bytes[line->size - 1] == '\n') {
        line->bytes[--line->size] = '\0';
    }
    bool is_moved = !line->failed && (line->size == 0 || pg_texts_add(lines, line->bytes));
    pg_text_free(line);
    return is_moved;
}

/* A thousand ranks may each have a note, and the first few are enough to read. */
static bool add_notes(const pg_report *report, bool are_warnings, pg_texts *lines) {
    enum { MOST_LINES = 20 };
    pg_text line = {0};
    bool is_whole = true;
    size_t count = 0;
    for (size_t i = 0; i < report->note_count; i++) {
        struct note_kind kind = kind_of(&report->notes[i]);
        if (kind.is_warning == are_warnings && count++ < MOST_LINES) {
            add_sentence(&line, &report->notes[i], kind.sentence);
            is_whole &= move_line(lines, &line);
        }
    }
    if (count > MOST_LINES) {
        pg_text_printf(&line, "there are %zu more %s", count - MOST_LINES,
                       are_warnings ? "warnings" : "such lines");
    }
    return move_line(lines, &line) && is_whole;
}

bool pg_report_warnings(const pg_report *report, pg_texts *lines) {
    return add_notes(report, true, lines);
}

static size_t events_in_domain(const pg_report *report, pg_domain domain, const char **names) {
    size_t count = 0;
    for (size_t i = 0; i < report->events.count; i++) {
        names[count] = report->events.items[i];
        count += report->columns[i].domain == domain;
    }
    return count;
}

bool pg_report_coverage(const pg_report *report, pg_texts *lines) {
    bool is_whole = add_notes(report, false, lines);
    int64_t cpu_ns = 0, uncounted_ns = 0;
    for (size_t i = 0; i < report->recording_count; i++) {
        const int64_t *numbers = report->recordings[i].numbers;
        if (numbers[PG_CPU_NS] >= 0 && numbers[PG_UNCOUNTED_NS] >= 0 &&
            pg_most(numbers[PG_CPU_NS], numbers[PG_UNCOUNTED_NS]) <
                INT64_MAX / 2 - pg_most(cpu_ns, uncounted_ns)) {
            cpu_ns += numbers[PG_CPU_NS];
            uncounted_ns += numbers[PG_UNCOUNTED_NS];
        }
    }
    pg_text line = {0};
    pg_note_uncounted(&line, cpu_ns - uncounted_ns, cpu_ns, *report->model,
                      "a recorder with process scope");
    is_whole &= move_line(lines, &line);
    const char *names[PG_MAX_REGION_EVENTS];
    if (*report->model) {
        pg_note_simulated(&line, report->model);
    } else {
        pg_note_user_only(&line, names, events_in_domain(report, PG_USER_DOMAIN, names));
    }
    is_whole &= move_line(lines, &line);
    for (size_t i = 0, count = events_in_domain(report, PG_MIXED_DOMAINS, names); i < count; i++) {
        pg_text_printf(&line, "The kernel's share of %s was counted in some rows only.", names[i]);
        is_whole &= move_line(lines, &line);
    }
    return is_whole;
}

static void print_line(pg_text *out, const char *label, const char *text) {
    pg_text_add(out, label);
    pg_text_printable(out, text);
    pg_text_add(out, "\n");
}

static void print_lines(const pg_report *report, bool (*find)(const pg_report *, pg_texts *),
                        const char *label, pg_text *out) {
    pg_texts lines = {0};
    out->failed |= !find(report, &lines);
    for (size_t i = 0; i < lines.count; i++) {
        print_line(out, label, lines.items[i]);
    }
    pg_texts_free(&lines);
}

static void print_kind(pg_text *out, const char *event, const pg_column *column) {
    static const char *const meanings[PG_KINDS] = {
        [PG_PROCESS_COUNT] = "is shared within a process: a total is at least this, the most that "
                             "one thread of each saw",
        [PG_NODE_COUNT] = "is shared within a node: a total is at least this, the most that one "
                          "thread of each saw",
        [PG_LEVEL] = "is a level: a row has its value at the last end, and a total their mean",
        [PG_FORMULA] = "is a formula: a total is computed from the summed terms",
    };
    if (meanings[column->kind]) {
        pg_text_printable(out, event);
        if (column->unit[0] && strcmp(column->unit, "count") != 0) {
            pg_text_add(out, ", in ");
            pg_text_printable(out, column->unit);
            pg_text_add(out, ",");
        }
        pg_text_printf(out, " %s.\n", meanings[column->kind]);
    }
}

static void print_marks(const pg_report *report, pg_text *out) {
    bool is_partial = false, is_estimate = false, is_unknown = false;
    double most_times = 1;
    for (const pg_total *total = NULL; (total = pg_report_next(report, total));) {
        is_partial |= total->is_partial;
        is_estimate |= total->is_elapsed_estimate;
        is_unknown |= total->elapsed_ns < 0;
        if ((double)total->most_elapsed_ns > most_times * (double)total->elapsed_ns &&
            total->elapsed_ns > 0) {
            most_times = (double)total->most_elapsed_ns / (double)total->elapsed_ns;
        }
    }
    if (is_partial) {
        pg_text_add(out, "(partial): a call is still open, or was left out or cut short.\n");
    }
    if (report->is_multiplexed) {
        pg_text_add(out, "~: an estimate, because the events were multiplexed.\n");
    }
    if (pg_has_timed_calls(report)) {
        pg_text_add(out, "~ before a count: some calls were only timed, because too many were open "
                         "at once. They are taken to cost what the counted ones did.\n");
    }
    bool has_shared_rows = false;
    for (size_t i = 0; i < report->row_count; i++) {
        has_shared_rows |= report->rows[i]->thread < 0;
    }
    if (has_shared_rows) {
        pg_text_add(out, "Timed calls share a row, and so do threads that ended after the first "
                         "1,024. Each is shown as one thread, and is left out of the spread.\n");
    }
    if (is_estimate) {
        pg_text_add(
            out,
            "~ before an elapsed time or a rate: how far the calls overlapped is estimated.\n");
    }
    if (most_times >= 1.1) {
        pg_text_add(out, "Processes are taken to have made their calls together. If they took "
                         "turns, an elapsed time may be up to ");
        pg_text_number(out, most_times, most_times < 10 ? 2 : 4);
        pg_text_add(out, " times as long, and its rates that much lower.\n");
    }
    if (is_unknown) {
        pg_text_add(out, "Some elapsed times are unknown, because the files do not say when the "
                         "calls were.\n");
    }
}

void pg_report_notes(const pg_report *report, pg_text *out) {
    print_marks(report, out);
    if (report->members[PG_RANKS] < report->launched_ranks) {
        pg_text_printf(out, "This covers %" PRId64 " of the %d ranks that were launched.\n",
                       report->members[PG_RANKS], report->launched_ranks);
    }
    if (report->counts_processes) {
        pg_text_add(out, "Counts cover all threads of a process and of its descendants.\n");
    }
    for (size_t i = 0; i < report->events.count; i++) {
        print_kind(out, report->events.items[i], &report->columns[i]);
    }
    print_lines(report, pg_report_coverage, "", out);
    for (size_t i = 0; i < report->skipped_events.count; i++) {
        pg_text_add(out, "Skipped ");
        pg_text_printable(out, report->skipped_events.items[i]);
        print_line(out, ": ", report->skipped_reasons.items[i]);
    }
    print_lines(report, pg_report_warnings, "Warning: ", out);
}
