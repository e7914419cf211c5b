#define _GNU_SOURCE
#include "selection/group_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENDING ".group"

enum { MOST_BYTES = 65536 };

/* The length of the name before the ending, or 0. */
static size_t stem_of(const char *name) {
    size_t length = strlen(name), stem = length > strlen(ENDING) ? length - strlen(ENDING) : 0;
    return strcasecmp(name + stem, ENDING) == 0 ? stem : 0;
}

static int is_group_file(const struct dirent *entry) {
    return entry->d_name[0] != '.' && stem_of(entry->d_name) > 0;
}

/* Gives true to stop. */
typedef bool file_visitor(void *context, const char *folder, const char *file);

/* Earlier files come before later ones of the same name. */
static bool visit_files(file_visitor *visit, void *context) {
    const char *listed = secure_getenv("PAPIGEN_GROUPS"), *home = secure_getenv("HOME");
    const char *settings = secure_getenv("XDG_CONFIG_HOME");
    pg_text folders = {0};
    pg_text_printf(&folders, "%s:", listed ? listed : "");
    if (settings && *settings) {
        pg_text_printf(&folders, "%s/papigen/groups", settings);
    } else if (home) {
        pg_text_printf(&folders, "%s/.config/papigen/groups", home);
    }
    bool has_stopped = false;
    for (char *rest = folders.bytes, *folder; !has_stopped && (folder = strsep(&rest, ":"));) {
        struct dirent **files = NULL;
        int count = scandir(folder, &files, is_group_file, versionsort);
        for (int i = 0; i < count; i++) {
            has_stopped = has_stopped || visit(context, folder, files[i]->d_name);
            free(files[i]);
        }
        free(files);
    }
    pg_text_free(&folders);
    return has_stopped;
}

static void add_name(pg_text *names, const char *name, size_t length) {
    for (size_t at = 0; at < names->size; at += strlen(names->bytes + at) + 1) {
        if (strncasecmp(names->bytes + at, name, length) == 0 && !names->bytes[at + length]) {
            return;
        }
    }
    pg_text_printf(names, "%.*s%c", (int)length, name, '\0');
}

static bool add_file(void *names, const char *folder, const char *file) {
    (void)folder;
    add_name(names, file, stem_of(file));
    return false;
}

void pg_group_names(pg_text *names) {
    for (const pg_built_in_group *group = pg_built_in_groups; group->name; group++) {
        add_name(names, group->name, strlen(group->name));
    }
    visit_files(add_file, names);
}

typedef struct search {
    const char *name;
    pg_text *path;
} search;

static bool take_if_named(void *context, const char *folder, const char *file) {
    const search *wanted = context;
    size_t stem = stem_of(file);
    bool is_named = strlen(wanted->name) == stem && strncasecmp(file, wanted->name, stem) == 0;
    if (is_named) {
        pg_text_printf(wanted->path, "%s/%s", folder, file);
    }
    return is_named;
}

static int read_file(const char *path, pg_text *content, const char *call, papigen_error *error) {
    FILE *file = fopen(path, "re");
    char bytes[4096];
    for (size_t size = 1; file && size > 0 && content->size <= MOST_BYTES && !content->failed;) {
        size = feof(file) || ferror(file) ? 0 : fread(bytes, 1, sizeof bytes, file);
        pg_text_bytes(content, bytes, size);
    }
    const char *problem = !file || ferror(file)        ? strerror(errno)
                          : content->size > MOST_BYTES ? "it is larger than the limit of 64 KB"
                          : strlen(pg_text_string(content)) < content->size
                              ? "it holds a NUL, as UTF-16 does"
                              : NULL;
    if (file) {
        fclose(file);
    }
    return problem ? pg_fail(error, PAPI_EINVAL, call, "Name a text file in UTF-8.",
                             "the group %s cannot be read: %s", pg_show(path).text, problem)
                   : PAPI_OK;
}

static int fail_unknown(const char *name, const char *call, papigen_error *error) {
    pg_text names = {0}, cure = {0};
    pg_group_names(&names);
    for (size_t at = 0; at < names.size; at += strlen(names.bytes + at) + 1) {
        pg_text_printf(&cure, "%s%s", at ? ", " : "Give a file's path, or one of ",
                       pg_show(names.bytes + at).text);
    }
    pg_text_add(&cure, ".");
    pg_fail(error, PAPI_ENOEVNT, call, pg_text_string(&cure), "no group is called \"%s\"",
            pg_show(name).text);
    pg_text_free(&names);
    pg_text_free(&cure);
    return PAPI_ENOEVNT;
}

int pg_group_load(const char *name, pg_text *path, pg_text *content, const char *call,
                  papigen_error *error) {
    if (strchr(name, '/') || stem_of(name) > 0) {
        pg_text_add(path, name);
        return read_file(name, content, call, error);
    }
    if (visit_files(take_if_named, &(search){name, path})) {
        return read_file(pg_text_string(path), content, call, error);
    }
    for (const pg_built_in_group *group = pg_built_in_groups; group->name; group++) {
        if (strcasecmp(group->name, name) == 0) {
            pg_text_add(content, group->text);
            return PAPI_OK;
        }
    }
    return fail_unknown(name, call, error);
}
