#define _GNU_SOURCE
#include "recorder/call_tree.h"

#include "base/clocks.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 1024, MAX_REGIONS = 100000 };
/* A tree of this size keeps its nodes at a reset, so that its regions go on allocating nothing. */
enum { MOST_KEPT_REGIONS = 1024 };

pg_call_tree *pg_call_tree_new(pg_recorder *recorder, int64_t tid) {
    pg_call_tree *tree = calloc(1, sizeof *tree + recorder->raw_count * sizeof *tree->readings);
    if (tree) {
        tree->recorder = recorder;
        tree->tid = tid;
        tree->innermost = &tree->regions.root;
        recorder->has_threads = recorder->last_tree != NULL;
        *(recorder->last_tree ? &recorder->last_tree->next_of_recorder : &recorder->trees) = tree;
        recorder->last_tree = tree;
    }
    return tree;
}

void pg_call_tree_unlist(pg_call_tree *tree) {
    pg_recorder *recorder = tree->recorder;
    pg_call_tree *previous = NULL, **link = &recorder->trees;
    for (; *link != tree; link = &previous->next_of_recorder) {
        previous = *link;
    }
    *link = tree->next_of_recorder;
    recorder->last_tree = *link ? recorder->last_tree : previous;
}

static void free_timeline(pg_region *region) {
    free(((pg_node *)region)->timeline);
}

void pg_call_tree_free(pg_call_tree *tree) {
    for (pg_region *region = &tree->regions.root; (region = pg_tree_next(region));) {
        free_timeline(region);
    }
    pg_tree_free(&tree->regions);
    free(tree);
}

/* A call that is still open will be in the next recording, so the copy is whole without it. */
static void copy_to_twin(const pg_recorder *recorder, const pg_node *node) {
    pg_node *twin = node->twin;
    twin->is_partial = node->is_partial;
    twin->is_inherited = node->is_inherited;
    twin->lost_calls = node->lost_calls;
    twin->first_ns = node->first_ns;
    twin->last_begin_ns = node->last_begin_ns;
    twin->last_end_ns = node->last_end_ns;
    twin->cpu = node->cpu;
    memcpy(twin->values, node->values, pg_node_value_count(recorder) * sizeof *node->values);
    if (node->timeline) {
        *twin->timeline = *node->timeline;
    }
}

static void clear_node(const pg_call_tree *tree, pg_node *node) {
    /* A busy region always has a timed call open, which those that ended have not touched. */
    bool is_unaffected = tree->tid == PG_TIMED_CALLS && !node->is_inherited;
    node->is_partial = node->is_partial && node->is_open && !is_unaffected;
    for (size_t i = 0; i < pg_node_value_count(tree->recorder); i++) {
        node->values[i].sum = 0;
    }
    node->lost_calls = node->last_begin_ns = node->last_end_ns = 0;
    node->cpu.wall_ns = node->cpu.own_ns = node->cpu.other_ns = node->cpu.unmeasured_ns = 0;
    node->cpu.is_sample = true; /* so that an open call is measured, as a first one always is */
    if (node->timeline) {
        node->timeline->shift = node->timeline->count = 0;
        node->timeline->wall_ns = 0;
    }
}

static bool is_open(const pg_region *region) {
    return ((const pg_node *)region)->is_open;
}

void pg_call_tree_clear(pg_call_tree *tree, bool to_twins) {
    for (pg_region *region = &tree->regions.root; (region = pg_tree_next(region));) {
        if (to_twins) {
            copy_to_twin(tree->recorder, (pg_node *)region);
        }
        clear_node(tree, (pg_node *)region);
    }
    if (tree->regions.count > MOST_KEPT_REGIONS) {
        pg_tree_prune(&tree->regions, is_open, free_timeline);
    }
    tree->kept_count = tree->regions.count;
    tree->under_parent_ns = 0;
}

static bool add_timeline(pg_node *node) {
    pg_timeline *timeline = malloc(sizeof *timeline);
    if (timeline) {
        /* Its pages are touched now, and not one by one during later regions. */
        explicit_bzero(timeline, sizeof *timeline);
        pg_timeline_add(timeline, node->last_begin_ns, node->last_end_ns);
        node->timeline = timeline;
    }
    return timeline != NULL;
}

/* A region with the same name as its parent is the parent itself, as in recursion. */
static int find_or_add(pg_call_tree *tree, pg_region *parent, const char *name, pg_node **node,
                       const char *call, papigen_error *error) {
    bool is_repeat = parent->depth > 0 && strcmp(parent->name, name) == 0;
    if ((*node = (pg_node *)(is_repeat ? parent : pg_tree_find(&tree->regions, parent, name)))) {
        return 0;
    }
    size_t length = strnlen(name, MAX_NAME);
    if (length == 0 || length == MAX_NAME) {
        return pg_fail(error, PAPI_EINVAL, call, "Choose another name.",
                       "a region's name must have 1 to %d bytes", MAX_NAME - 1);
    }
    if (parent->depth == PG_MAX_REGION_DEPTH) {
        return pg_fail(error, PAPI_ECOUNT, call, "Check that every begin has its end.",
                       "\"%s\" would nest regions more than %d deep", pg_show(name).text,
                       PG_MAX_REGION_DEPTH);
    }
    if (tree->regions.count == tree->kept_count + MAX_REGIONS) {
        return pg_fail(error, PAPI_ECOUNT, call,
                       "Keep counters and other data out of the names, or reset the recorder.",
                       "\"%s\" would give this thread more than %d distinct regions",
                       pg_show(name).text, MAX_REGIONS);
    }
    size_t values = pg_node_value_count(tree->recorder);
    size_t size = sizeof(pg_node) + values * sizeof(pg_accumulator);
    *node = (pg_node *)pg_tree_add(&tree->regions, parent, name, size);
    return *node ? 0 : pg_fail_memory(error, call);
}

int pg_call_tree_node(pg_call_tree *tree, pg_region *open, const pg_place *place, pg_node **node,
                      const char *call, papigen_error *error) {
    for (size_t i = 0; i <= place->depth; i++) {
        if (!(i == place->depth ? place->name : place->under ? place->under[i] : NULL)) {
            return pg_fail_null(error, call, i == place->depth ? "name" : "parent");
        }
    }
    size_t depth = open->depth == 0 ? place->depth : 0;
    for (size_t i = 0; i < depth; i++) {
        int status = find_or_add(tree, open, place->under[i], node, call, error);
        if (!*node) {
            return status;
        }
        open = &(*node)->region;
    }
    int status = find_or_add(tree, open, place->name, node, call, error);
    /* The calls of many threads overlap from the first. */
    bool needs_timeline = *node && (tree->tid < 0 ? !(*node)->timeline
                                                  : pg_node_needs_timeline(tree->recorder, *node));
    return needs_timeline && !add_timeline(*node) ? pg_fail_memory(error, call) : status;
}

bool pg_call_tree_mirror(pg_call_tree *other, pg_call_tree *tree) {
    other->kept_count = tree->kept_count > other->kept_count ? tree->kept_count : other->kept_count;
    for (pg_region *region = &tree->regions.root; (region = pg_tree_next(region));) {
        pg_node *node = (pg_node *)region;
        pg_region *parent =
            region->depth > 1 ? &((pg_node *)region->parent)->twin->region : &other->regions.root;
        find_or_add(other, parent, region->name, &node->twin, "", NULL);
        if (!node->twin || ((node->timeline || other->tid < 0) && !node->twin->timeline &&
                            !add_timeline(node->twin))) {
            return false;
        }
    }
    return true;
}

/* A node with no timeline has had one call, or had the recorder to itself until its last call. */
bool pg_node_add_calls(const pg_node *node, pg_calls *calls) {
    if (node->timeline) {
        return pg_calls_add_timeline(calls, node->timeline);
    }
    for (;;) {
        unsigned sequence = node->sequence;
        int64_t begin_ns = node->last_begin_ns, end_ns = node->last_end_ns;
        if (sequence % 2 == 0 && sequence == node->sequence) {
            return pg_calls_add(calls, begin_ns, end_ns);
        }
    }
}

int pg_fail_mismatch(const char *name, const char *innermost, const char *call,
                     papigen_error *error) {
    if (!innermost) {
        return pg_fail(error, PAPI_ENOTRUN, call, "End a region once, on the thread that began it.",
                       "\"%s\" cannot end, because no region is open on this thread",
                       pg_show(name).text);
    }
    return pg_fail(error, PAPI_EINVAL, call, "End regions from the innermost outwards.",
                   "\"%s\" cannot end, because the innermost open region is \"%s\"",
                   pg_show(name).text, pg_show(innermost).text);
}

void pg_node_end_work(const pg_recorder *recorder, pg_node *node, bool counts) {
    for (size_t i = pg_node_first_work(recorder); i < pg_node_value_count(recorder); i++) {
        node->values[i].sum += counts ? node->values[i].start : 0;
        node->values[i].start = 0;
    }
    node->has_work = false;
}

void pg_node_end_shared_call(pg_node *node, pg_ending how) {
    node->values[PG_CALLS].sum += how == PG_COMPLETED || how == PG_CUT_SHORT;
    node->lost_calls += how == PG_ABANDONED;
    node->is_partial |= how == PG_ABANDONED || how == PG_CUT_SHORT;
}

void pg_call_tree_invalidate(pg_call_tree *tree) {
    for (pg_region *open = tree->innermost; open->depth > 0;
         open = pg_call_tree_outer(tree, open)) {
        ((pg_node *)open)->is_invalid = true;
    }
}

void pg_call_tree_restart(pg_call_tree *tree) {
    pg_cpu_clocks_read(&tree->cpu_clocks, pg_clock_ns(CLOCK_MONOTONIC));
    for (pg_region *open = tree->innermost; open->depth > 0;
         open = pg_call_tree_outer(tree, open)) {
        pg_node *node = (pg_node *)open;
        node->is_partial = node->is_inherited = true;
        pg_node_end_work(tree->recorder, node, false);
        node->cpu.start = tree->cpu_clocks.latest;
        node->values[PG_WALL].start = node->cpu.start.wall_ns;
        for (size_t i = 0; i < tree->recorder->raw_count; i++) {
            node->values[PG_FIRST_COUNT + i].start = 0;
        }
    }
}
