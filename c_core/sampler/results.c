/* The calls that give a profiler's results. Each works on a copy, with no lock held. */
#include "sampler/profiler.h"

#include "base/files.h"
#include "profile/entries.h"
#include "profile/formats.h"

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
        pg_profile_to_table(&profile, (size_t)limit, &text);
        status = pg_text_result(&text, table, call, error);
    }
    pg_profile_free(&profile);
    return status;
}

static int write_as(void (*format)(const pg_profile *, pg_text *), papigen_profiler profiler,
                    const char *path, const char *call, papigen_error *error) {
    PG_REQUIRE(path);
    pg_profile profile;
    int status = pg_profiler_copy(profiler, &profile, call, error);
    if (status == PAPI_OK) {
        pg_text text = {0};
        format(&profile, &text);
        status = text.failed ? pg_fail_memory(error, call)
                             : pg_write_file(path, pg_text_string(&text), text.size, call, error);
        pg_text_free(&text);
    }
    pg_profile_free(&profile);
    return status;
}

int papigen_profiler_write_pprof(papigen_profiler profiler, const char *path,
                                 papigen_error *error) {
    return write_as(pg_profile_to_pprof, profiler, path, "profiler_write_pprof", error);
}

int papigen_profiler_write_collapsed(papigen_profiler profiler, const char *path,
                                     papigen_error *error) {
    return write_as(pg_profile_to_collapsed, profiler, path, "profiler_write_collapsed", error);
}

int papigen_profiler_save(papigen_profiler profiler, const char *path, papigen_error *error) {
    return write_as(pg_profile_to_saved, profiler, path, "profiler_save", error);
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
