/* A tree of named regions, for a thread's recording and for a report. */
#ifndef PG_REPORT_TREE_H
#define PG_REPORT_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PG_MAX_REGION_DEPTH = 1024 };

/* It is the first member of its user's struct, and never moves. */
typedef struct pg_region {
    const char *name;
    size_t depth; /* 1 for an outermost region */
    uint64_t hash;
    struct pg_region *parent, *first_child, *last_child, *next_sibling, *next_in_bucket;
} pg_region;

/* Zero is an empty tree. It must not move once it has regions. */
typedef struct pg_tree {
    pg_region root;
    size_t count;
    pg_region **buckets;
    size_t bucket_count;
} pg_tree;

/* Gives NULL if the parent has no child of that name. It allocates nothing. */
pg_region *pg_tree_find(const pg_tree *tree, const pg_region *parent, const char *name);
/* Adds a last child in a zeroed struct of that size, or gives NULL when out of memory. */
pg_region *pg_tree_add(pg_tree *tree, pg_region *parent, const char *name, size_t size);
/* Walks the tree from its root, a parent before its children, and gives NULL at the end. */
pg_region *pg_tree_next(const pg_region *region);
/* Gives the region's `depth` names, from the outermost inwards. */
void pg_region_path(const pg_region *region, const char **names);
/* Frees the regions that `is_needed` refuses, unless one that is kept lies within them. It calls
 * `forget` on each first. */
void pg_tree_prune(pg_tree *tree, bool (*is_needed)(const pg_region *),
                   void (*forget)(pg_region *));
void pg_tree_free(pg_tree *tree);

#endif
