/* A report as text, and as a file. */
#define _GNU_SOURCE
#include "base/files.h"
#include "base/text.h"
#include "report/report.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void form(const pg_report *report, pg_text *out);

static int give_text(papigen_report handle, form *render, char **result, const char *call,
                     papigen_error *error) {
    int status;
    const pg_report *report = pg_report_use(handle, result, &status, call, error);
    if (!report) {
        return status;
    }
    pg_text text = {0};
    render(report, &text);
    pg_leave();
    return pg_text_result(&text, result, call, error);
}

int papigen_report_table(papigen_report report, char **text, papigen_error *error) {
    return give_text(report, pg_report_table, text, "report_table", error);
}

int papigen_report_csv(papigen_report report, char **text, papigen_error *error) {
    return give_text(report, pg_report_csv, text, "report_csv", error);
}

int papigen_report_json(papigen_report report, char **text, papigen_error *error) {
    return give_text(report, pg_report_json, text, "report_json", error);
}

int papigen_report_prometheus(papigen_report report, char **text, papigen_error *error) {
    return give_text(report, pg_report_prometheus, text, "report_prometheus", error);
}

int papigen_report_notes(papigen_report report, char **text, papigen_error *error) {
    return give_text(report, pg_report_notes, text, "report_notes", error);
}

const char *pg_extension_of(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

static bool take(const char **rest, const char *word) {
    bool is_next = pg_has_prefix(*rest, word);
    *rest += is_next ? strlen(word) : 0;
    return is_next;
}

static bool is_special(const char *path) {
    struct stat file;
    return pg_has_prefix(path, "/dev/std") || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

static bool needs_rank(pg_author author, const char *path) {
    return author.shares_path && *path && !is_special(path) && !strstr(path, "{rank}");
}

static void fill_path(pg_text *out, pg_author author, const char *path) {
    const char *rank_place = needs_rank(author, path) ? pg_extension_of(path) : NULL;
    for (const char *rest = path;;) {
        if (rest == rank_place) {
            pg_text_printf(out, ".rank%d", author.rank);
        }
        if (!*rest) {
            return;
        }
        if (take(&rest, "{rank}")) {
            pg_text_printf(out, "%d", author.rank);
        } else if (take(&rest, "{pid}")) {
            pg_text_printf(out, "%ld", (long)getpid());
        } else {
            pg_text_bytes(out, rest++, 1);
        }
    }
}

int pg_write_output(pg_author author, const char *path, const pg_text *content, char **written,
                    const char *call, papigen_error *error) {
    pg_text filled = {0};
    fill_path(&filled, author, path);
    const char *chosen = pg_text_string(&filled);
    size_t extension = (size_t)(pg_extension_of(chosen) - chosen);
    int status = content->failed || filled.failed ? pg_fail_memory(error, call)
                 : author.is_own && !is_special(path)
                     ? pg_write_beside_others(&filled, extension, content, call, error)
                     : pg_write_file(chosen, content->bytes, content->size, call, error);
    if (status == 0 && written) {
        status = pg_text_result(&filled, written, call, error);
    }
    pg_text_free(&filled);
    return status;
}

static form *form_for(const char *extension) {
    if (strcasecmp(extension, ".csv") == 0) {
        return pg_report_csv;
    }
    return strcasecmp(extension, ".txt") == 0 ? pg_report_table : pg_report_json;
}

/* Writes the page, or with none the form that the path asks for. */
static int write_file(papigen_report handle, const char *path, const char *page, char **written,
                      papigen_error *error) {
    const char *call = "report_write";
    int status;
    const pg_report *report = pg_report_use(handle, path, &status, call, error);
    if (!report) {
        return status;
    }
    pg_text content = {0};
    if (page) {
        pg_text_add(&content, page);
    } else {
        form_for(pg_extension_of(path))(report, &content);
    }
    pg_author author = report->author;
    pg_leave();
    status = pg_write_output(author, path, &content, written, call, error);
    pg_text_free(&content);
    return status;
}

int papigen_report_write(papigen_report report, const char *path, char **written,
                         papigen_error *error) {
    if (path && strncasecmp(pg_extension_of(path), ".htm", strlen(".htm")) == 0) {
        return pg_fail(error, PAPI_EINVAL, "report_write",
                       "Write run.json, then run `python -m papi report run.json --html run.html`.",
                       "a report is written as JSON, CSV or text");
    }
    return write_file(report, path, NULL, written, error);
}

int papigen_report_write_page(papigen_report report, const char *path, const char *page,
                              char **written, papigen_error *error) {
    return page ? write_file(report, path, page, written, error)
                : pg_fail_null(error, "report_write", "page");
}

int papigen_write_page(const char *path, const char *page, papigen_error *error) {
    const char *call = "write_page";
    PG_REQUIRE(path);
    PG_REQUIRE(page);
    return pg_write_file(path, page, strlen(page), call, error);
}
