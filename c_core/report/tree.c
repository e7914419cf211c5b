#include "report/tree.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKETS = 8 };

/* FNV-1a of the whole path. The last step brings the high bits into the choice of a bucket. */
static uint64_t hash_of(const pg_region *parent, const char *name) {
    uint64_t hash = parent->hash ^ UINT64_C(0xcbf29ce484222325);
    for (; *name; name++) {
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    }
    return hash ^ hash >> 32;
}

static pg_region **bucket_of(const pg_tree *tree, uint64_t hash) {
    return &tree->buckets[hash & (tree->bucket_count - 1)];
}

pg_region *pg_tree_find(const pg_tree *tree, const pg_region *parent, const char *name) {
    uint64_t hash = hash_of(parent, name);
    pg_region *region = tree->count ? *bucket_of(tree, hash) : NULL;
    while (region &&
           (region->hash != hash || region->parent != parent || strcmp(region->name, name) != 0)) {
        region = region->next_in_bucket;
    }
    return region;
}

static void put_in_bucket(pg_tree *tree, pg_region *region) {
    pg_region **bucket = bucket_of(tree, region->hash);
    region->next_in_bucket = *bucket;
    *bucket = region;
}

static bool grow(pg_tree *tree) {
    size_t count = tree->bucket_count ? 2 * tree->bucket_count : FIRST_BUCKETS;
    pg_region **buckets = calloc(count, sizeof(pg_region *));
    if (!buckets) {
        return false;
    }
    free(tree->buckets);
    tree->buckets = buckets;
    tree->bucket_count = count;
    for (pg_region *region = &tree->root; (region = pg_tree_next(region));) {
        put_in_bucket(tree, region);
    }
    return true;
}

pg_region *pg_tree_add(pg_tree *tree, pg_region *parent, const char *name, size_t size) {
    if (tree->count == tree->bucket_count && !grow(tree)) {
        return NULL;
    }
    size_t name_size = strlen(name) + 1;
    pg_region *region = calloc(1, size + name_size);
    if (!region) {
        return NULL;
    }
    region->name = memcpy((char *)region + size, name, name_size);
    region->depth = parent->depth + 1;
    region->hash = hash_of(parent, name);
    region->parent = parent;
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = region;
    parent->last_child = region;
    put_in_bucket(tree, region);
    tree->count++;
    return region;
}

pg_region *pg_tree_next(const pg_region *region) {
    if (region->first_child) {
        return region->first_child;
    }
    while (region && !region->next_sibling) {
        region = region->parent;
    }
    return region ? region->next_sibling : NULL;
}

void pg_region_path(const pg_region *region, const char **names) {
    for (; region->depth > 0; region = region->parent) {
        names[region->depth - 1] = region->name;
    }
}

static void prune_within(pg_tree *tree, pg_region *parent, bool (*is_needed)(const pg_region *),
                         void (*forget)(pg_region *)) {
    parent->last_child = NULL;
    for (pg_region **link = &parent->first_child, *child; (child = *link);) {
        prune_within(tree, child, is_needed, forget);
        if (child->first_child || is_needed(child)) {
            put_in_bucket(tree, child);
            parent->last_child = child;
            link = &child->next_sibling;
        } else {
            *link = child->next_sibling;
            forget(child);
            free(child);
            tree->count--;
        }
    }
}

void pg_tree_prune(pg_tree *tree, bool (*is_needed)(const pg_region *),
                   void (*forget)(pg_region *)) {
    memset(tree->buckets, 0, tree->bucket_count * sizeof(pg_region *));
    prune_within(tree, &tree->root, is_needed, forget);
}

void pg_tree_free(pg_tree *tree) {
    for (size_t i = 0; i < tree->bucket_count; i++) {
        while (tree->buckets[i]) {
            pg_region *region = tree->buckets[i];
            tree->buckets[i] = region->next_in_bucket;
            free(region);
        }
    }
    free(tree->buckets);
    *tree = (pg_tree){0};
}
