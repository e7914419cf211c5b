/* The syntax of a list of events, which is perf's: a,b,{c,d}:u,cpu/event=60,name=label/ */
#ifndef PG_SELECTION_LIST_H
#define PG_SELECTION_LIST_H

#include "base/text.h"

/* An item is an event or an @group. Zero is an empty list. */
typedef struct pg_list {
    pg_texts items;
    pg_texts labels; /* for each item, the value of its name= term, or "" */
} pg_list;

/* Adds the items in a user's text. A text with none is added as it is, so that looking it up gives
 * the error. */
int pg_list_add(pg_list *list, const char *text, const char *call, papigen_error *error);
void pg_list_free(pg_list *list);

#endif
