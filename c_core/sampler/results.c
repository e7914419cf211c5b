/* The calls that give a profiler's results. Each takes a copy under the lock, and works on that. */
#include "sampler/profiler.h"

#include "profile/entries.h"
#include "profile/formats.h"
#include "profile/gaps.h"

#include <strings.h>

static int give_entries(papigen_profiler profiler, pg_detail detail,
                        papigen_profile_entry **entries, size_t *entries_count, const char *call,
                        papigen_error *error) {
    PG_REQUIRE(entries);
    PG_REQUIRE(entries_count);
    pg_profile profile;
    int status = pg_profiler_copy(profiler, &profile, call, error);
    status =
        status ? status : pg_profile_entries(&profile, detail, entries, entries_count, call, error);
    pg_profile_free(&profile);
    return status;
}

int papigen_profiler_modules(papigen_profiler profiler, papigen_profile_entry **entries,
                             size_t *entries_count, papigen_error *error) {
    return give_entries(profiler, PG_BY_MODULE, entries, entries_count, "profiler_modules", error);
}

int papigen_profiler_functions(papigen_profiler profiler, papigen_profile_entry **entries,
                               size_t *entries_count, papigen_error *error) {
    return give_entries(profiler, PG_BY_FUNCTION, entries, entries_count, "profiler_functions",
                        error);
}

int papigen_profiler_lines(papigen_profiler profiler, papigen_profile_entry **entries,
                           size_t *entries_count, papigen_error *error) {
    return give_entries(profiler, PG_BY_LINE, entries, entries_count, "profiler_lines", error);
}

int papigen_profiler_call_tree(papigen_profiler profiler, papigen_profile_call **calls,
                               size_t *calls_count, papigen_error *error) {
    const char *call = "profiler_call_tree";
    PG_REQUIRE(calls);
    PG_REQUIRE(calls_count);
    pg_profile profile;
    int status = pg_profiler_copy(profiler, &profile, call, error);
    status = status ? status : pg_profile_call_tree(&profile, calls, calls_count, call, error);
    pg_profile_free(&profile);
    return status;
}

int papigen_profiler_warnings(papigen_profiler profiler, const char ***warnings,
                              size_t *warnings_count, papigen_error *error) {
    const char *call = "profiler_warnings";
    PG_REQUIRE(warnings);
    PG_REQUIRE(warnings_count);
    pg_profile profile;
    int status = pg_profiler_copy(profiler, &profile, call, error);
    pg_profile_explain_gaps(&profile);
    status =
        status ? status : pg_texts_result(&profile.warnings, warnings, warnings_count, call, error);
    pg_profile_free(&profile);
    return status;
}

int papigen_profiler_top(papigen_profiler profiler, int limit, char **table, papigen_error *error) {
    const char *call = "profiler_top";
    PG_REQUIRE(table);
    if (limit < 0) {
        return pg_fail(error, PAPI_EINVAL, call, "Give a number of functions, or 0 for all.",
                       "the limit is %d", limit);
    }
    pg_profile profile;
    int status = pg_profiler_copy(profiler, &profile, call, error);
    if (status == PAPI_OK) {
        pg_text text = {0};
        pg_profile_explain_gaps(&profile);
        pg_profile_to_table(&profile, (size_t)limit, &text);
        status = pg_text_result(&text, table, call, error);
    }
    pg_profile_free(&profile);
    return status;
}

typedef void form(const pg_profile *profile, pg_text *output);

static int write_as(form *render, papigen_profiler profiler, const char *path, char **written,
                    const char *call, papigen_error *error) {
    PG_REQUIRE(path);
    pg_profile profile;
    int status = pg_profiler_copy(profiler, &profile, call, error);
    if (status == PAPI_OK) {
        pg_text text = {0};
        if (render != pg_profile_to_saved) {
            pg_profile_explain_gaps(&profile);
        }
        render(&profile, &text);
        status = pg_write_output(pg_profiler_author(profiler), path, &text, written, call, error);
        pg_text_free(&text);
    }
    pg_profile_free(&profile);
    return status;
}

int papigen_profiler_write_pprof(papigen_profiler profiler, const char *path,
                                 papigen_error *error) {
    return write_as(pg_profile_to_pprof, profiler, path, NULL, "profiler_write_pprof", error);
}

int papigen_profiler_write_collapsed(papigen_profiler profiler, const char *path,
                                     papigen_error *error) {
    return write_as(pg_profile_to_collapsed, profiler, path, NULL, "profiler_write_collapsed",
                    error);
}

int papigen_profiler_save(papigen_profiler profiler, const char *path, papigen_error *error) {
    return write_as(pg_profile_to_saved, profiler, path, NULL, "profiler_save", error);
}

static void to_whole_table(const pg_profile *profile, pg_text *output) {
    pg_profile_to_table(profile, 0, output);
}

static form *form_for(const char *extension) {
    if (strcasecmp(extension, ".folded") == 0 || strcasecmp(extension, ".collapsed") == 0) {
        return pg_profile_to_collapsed;
    }
    if (strcasecmp(extension, ".txt") == 0) {
        return to_whole_table;
    }
    return strcasecmp(extension, ".profile") == 0 ? pg_profile_to_saved : pg_profile_to_pprof;
}

int papigen_profiler_write(papigen_profiler profiler, const char *path, const char *page,
                           char **written, papigen_error *error) {
    const char *call = "profiler_write";
    PG_REQUIRE(path);
    PG_REQUIRE(page);
    if (!page[0]) {
        return write_as(form_for(pg_extension_of(path)), profiler, path, written, call, error);
    }
    pg_text text = {0};
    pg_text_add(&text, page);
    int status = pg_write_output(pg_profiler_author(profiler), path, &text, written, call, error);
    pg_text_free(&text);
    return status;
}

int papigen_profiler_warn(papigen_profiler profiler, const char *warning, papigen_error *error) {
    const char *call = "profiler_warn";
    PG_REQUIRE(warning);
    pg_profile added = {0};
    pg_profile_warn(&added, "%s", warning);
    int status = pg_profiler_merge(profiler, &added, call, error);
    pg_profile_free(&added);
    return status;
}

int papigen_profiler_merge(papigen_profiler profiler, const char *path, papigen_error *error) {
    const char *call = "profiler_merge";
    PG_REQUIRE(path);
    pg_profile saved = {0};
    int status = pg_profile_load(&saved, path, call, error);
    status = status ? status : pg_profiler_merge(profiler, &saved, call, error);
    pg_profile_free(&saved);
    return status;
}
