#define _GNU_SOURCE
#include "selection/list.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define PMU_NAME "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum { MOST_ITEMS = 4096 };

/* Gives the slashes of an item such as cpu/event=60,umask=1/, or false if it has another form. */
static bool find_terms(char *item, char **opening, char **closing) {
    item += strspn(item, BLANKS);
    *opening = item + strspn(item, PMU_NAME);
    *closing = *opening > item && **opening == '/' ? strchr(*opening + 1, '/') : NULL;
    return *closing != NULL;
}

/* A comma between the slashes, or between braces, does not end an item. */
static char *end_of_item(char *item) {
    char *opening, *closing, *start = item + strspn(item, BLANKS);
    if (*start == '{') {
        return strchrnul(strchrnul(start, '}'), ',');
    }
    return strchrnul(find_terms(item, &opening, &closing) ? closing : item, ',');
}

/* Takes the name= term out of the item, and the slashes too if that was the only term. */
static void take_label(char *item, pg_text *label) {
    char *opening, *closing;
    if (!find_terms(item, &opening, &closing)) {
        return;
    }
    for (char *term = opening + 1; term < closing; term += strcspn(term, ",/") + 1) {
        if (!pg_has_prefix(term, "name=")) {
            continue;
        }
        char *value = term + strlen("name="), *end = value + strcspn(value, ",/");
        bool is_quoted = end - value >= 2 && *value == '\'' && end[-1] == '\'';
        pg_text_bytes(label, value + is_quoted, (size_t)(end - value) - 2 * (size_t)is_quoted);
        if (end < closing) {
            end++;
        } else if (term > opening + 1) {
            term--;
        } else { /* page-faults/name=x/u becomes page-faults:u */
            term = opening;
            *closing = ':';
            end = closing + (closing[1] == '\0' || closing[1] == ':');
        }
        memmove(term, end, strlen(end) + 1);
        return;
    }
}

static bool add_item(pg_list *list, char *item, const char *modifiers) {
    pg_text label = {0}, whole = {0};
    take_label(item, &label);
    pg_text_add(&whole, item);
    if (*modifiers) {
        bool has_terms = whole.size > 0 && item[whole.size - 1] == '/';
        pg_text_printf(&whole, "%s%s", has_terms ? "" : ":", modifiers);
    }
    bool is_added = !label.failed && !whole.failed &&
                    pg_texts_add(&list->items, pg_text_string(&whole)) &&
                    pg_texts_add(&list->labels, pg_text_string(&label));
    pg_text_free(&label);
    pg_text_free(&whole);
    return is_added;
}

static int add_items(pg_list *list, char *text, const char *modifiers, const char *call,
                     papigen_error *error) {
    int status = PAPI_OK;
    for (char *rest = text; rest && status == PAPI_OK;) {
        char *item = rest, *end = end_of_item(item);
        rest = *end ? end + 1 : NULL;
        *end = '\0';
        item = pg_trim(item);
        char *brace = *item == '{' ? strchr(item, '}') : NULL;
        if (list->items.count == MOST_ITEMS) {
            status = pg_fail(error, PAPI_ECOUNT, call, "Name fewer.",
                             "a list holds at most %d events", MOST_ITEMS);
        } else if (*item == '{' && (!brace || (brace[1] && brace[1] != ':'))) {
            status =
                pg_fail(error, PAPI_EINVAL, call, "Write braces as in {cycles,instructions}:u.",
                        "the braces in \"%s\" are not closed, or are followed by more than "
                        "a colon and modifiers",
                        pg_show(item).text);
        } else if (*item == '@' && *modifiers) {
            status = pg_fail(error, PAPI_EINVAL, call, "Put the modifiers in the group's file.",
                             "the group %s can take no modifiers", pg_show(item).text);
        } else if (brace) {
            *brace = '\0';
            status = add_items(list, item + 1, brace[1] ? brace + 2 : "", call, error);
        } else if (*item && !add_item(list, item, modifiers)) {
            status = pg_fail_memory(error, call);
        }
    }
    return status;
}

int pg_list_add(pg_list *list, const char *text, const char *call, papigen_error *error) {
    if (!text) {
        return pg_fail_null(error, call, "an event");
    }
    size_t before = list->items.count;
    char *copy = strdup(text);
    /* A group's path may hold a comma. */
    bool is_path = text[0] == '@' && strchr(text, ',') && access(text + 1, F_OK) == 0;
    int status = !copy     ? pg_fail_memory(error, call)
                 : is_path ? PAPI_OK
                           : add_items(list, copy, "", call, error);
    free(copy);
    if (status == PAPI_OK && list->items.count == before &&
        !(pg_texts_add(&list->items, text) && pg_texts_add(&list->labels, ""))) {
        status = pg_fail_memory(error, call);
    }
    return status;
}

void pg_list_free(pg_list *list) {
    pg_texts_free(&list->items);
    pg_texts_free(&list->labels);
}

int papigen_split_events(const char *const *lists, size_t lists_count, const char ***items,
                         size_t *items_count, const char ***labels, size_t *labels_count,
                         papigen_error *error) {
    const char *call = "split_events";
    pg_list list = {0};
    int status = PAPI_OK;
    for (size_t i = 0; status == PAPI_OK && i < lists_count; i++) {
        status = pg_list_add(&list, lists[i], call, error);
    }
    status = status ? status : pg_texts_result(&list.items, items, items_count, call, error);
    if (status == PAPI_OK &&
        (status = pg_texts_result(&list.labels, labels, labels_count, call, error)) != PAPI_OK) {
        papigen_free(*items);
    }
    pg_list_free(&list);
    return status;
}
