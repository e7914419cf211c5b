#include "recording.h"

papigen_recorder recorder_of(const char *const *events, size_t count) {
    papigen_recorder recorder = 0;
    OK(papigen_recorder_new(events, count, false, false, &recorder, &error));
    return recorder;
}

void touch_in(papigen_recorder recorder, const char *name, long pages) {
    BEGIN(recorder, name);
    touch(pages);
    END(recorder, name);
}

static bool has_path(const papigen_region_total *found, const char *path) {
    for (size_t i = 0; i < found->region_count; i++) {
        size_t length = strlen(found->region[i]);
        if ((i > 0 && *path++ != '/') || strncmp(path, found->region[i], length) != 0) {
            return false;
        }
        path += length;
    }
    return !*path;
}

total total_of(papigen_recorder recorder, const char *path) {
    papigen_report report;
    papigen_region_total *totals;
    size_t count;
    OK(papigen_recorder_report(recorder, &report, &error));
    OK(papigen_report_totals(report, &totals, &count, &error));
    total result = {0};
    for (const papigen_region_total *found = totals; found < totals + count; found++) {
        if (has_path(found, path)) {
            result = (total){
                found->calls, {0}, found->threads.members, found->is_partial, found->wall_ns};
            for (size_t i = 0; i < found->counts_count && i < COUNT(result.counts); i++) {
                result.counts[i] = found->counts[i];
            }
        }
    }
    papigen_free(totals);
    OK(papigen_report_close(report, &error));
    return result;
}

const char *shown(papigen_recorder recorder,
                  int (*form)(papigen_report, char **, papigen_error *)) {
    static char kept[16384];
    papigen_report report;
    char *text;
    OK(papigen_recorder_report(recorder, &report, &error));
    OK(form(report, &text, &error));
    CHECK(snprintf(kept, sizeof kept, "%s", text) < (int)sizeof kept);
    papigen_free(text);
    OK(papigen_report_close(report, &error));
    return kept;
}
