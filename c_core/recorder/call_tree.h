/* The regions that one thread has entered in one recorder, with their sums.
 *
 * A thread changes its own call trees under the lock, or while it holds the handle of its counters.
 * Other threads need both to change them, and only the lock to read them. They read a node's sums
 * by its sequence number, so that taking a report never makes a thread wait. */
#ifndef PG_RECORDER_CALL_TREE_H
#define PG_RECORDER_CALL_TREE_H

#include "recorder/cpu_time.h"
#include "recorder/recorder.h"
#include "recorder/timeline.h"

typedef struct pg_accumulator {
    int64_t start; /* the reading when the open call began */
    _Atomic int64_t sum;
} pg_accumulator;

/* One region on one thread. Each path has its own node, so a node is open at most once. */
typedef struct pg_node {
    pg_region region;
    uint64_t repeats;     /* open calls that are direct recursion */
    atomic_uint sequence; /* odd while the node is being changed */
    atomic_bool is_open, is_partial;
    atomic_bool is_inherited; /* it was open when the process forked */
    bool is_invalid;          /* the counters failed during the open call */
    bool has_work;            /* the open call has added work, which waits in `start` */
    _Atomic int64_t lost_calls;
    _Atomic int64_t first_ns, last_begin_ns, last_end_ns; /* of the calls that are in the sums */
    pg_timeline *timeline; /* from its second call on, once the recorder has several threads */
    pg_cpu_times cpu;
    pg_total *total;      /* while a report is being taken, where its row went, or NULL */
    struct pg_node *twin; /* set by pg_call_tree_mirror */
    /* In order: the calls, the wall time, each event's raw values, each gauge's range, and the work
     * counts. */
    pg_accumulator values[];
} pg_node;

/* A gauge's range. */
enum { PG_IS_SEEN, PG_MINIMUM, PG_MAXIMUM, PG_GAUGE_VALUES };

static inline void pg_gauge_see(pg_accumulator *range, int64_t value) {
    bool is_first = !range[PG_IS_SEEN].sum;
    range[PG_MINIMUM].sum = is_first ? value : pg_least(value, range[PG_MINIMUM].sum);
    range[PG_MAXIMUM].sum = is_first ? value : pg_most(value, range[PG_MAXIMUM].sum);
    range[PG_IS_SEEN].sum = true;
}

typedef struct pg_call_tree {
    papigen_recorder handle;
    pg_recorder *recorder;
    struct pg_thread_counters *thread; /* NULL once the thread has ended */
    struct pg_call_tree *next_of_recorder, *next_of_thread;
    int64_t tid; /* or PG_TIMED_CALLS or PG_ENDED_THREADS */
    int cpu_clock;
    bool is_creator; /* its thread began the recording */
    /* The thread's known CPU time in this recording is its clock minus this base. Once the thread
     * has ended, the clock is taken as 0. */
    int64_t cpu_base;
    pg_cpu_clocks cpu_clocks;
    int64_t latest_ns; /* when a call last began or ended */
    pg_tree regions;
    size_t kept_count;    /* of the regions that outlived the last reset, which take no room */
    pg_region *innermost; /* the root if no region is open */
    /* The parent that begin_under gave to the outermost open region, or NULL. It is not open on
     * this thread. */
    pg_region *_Atomic explicit_parent;
    _Atomic int64_t under_parent_ns; /* the wall time of the calls that had such a parent */
    bool has_counters;               /* the thread's counters include the recorder's events */
    const int64_t *readings[];       /* where those counters put each raw value */
} pg_call_tree;

/* A region to begin, and the path of its parent, which applies if the caller has no open region. */
typedef struct pg_place {
    const char *name;
    const char *const *under;
    size_t depth;
} pg_place;

/* How a call of a region ends. */
typedef enum pg_ending { PG_COMPLETED, PG_PAUSED, PG_ABANDONED, PG_CUT_SHORT } pg_ending;

static inline size_t pg_node_first_work(const pg_recorder *recorder) {
    return PG_FIRST_COUNT + recorder->raw_count + PG_GAUGE_VALUES * recorder->gauge_count;
}

static inline size_t pg_node_value_count(const pg_recorder *recorder) {
    return pg_node_first_work(recorder) + recorder->empty_report->work.count;
}

static inline bool pg_call_tree_is_open(const pg_call_tree *tree) {
    return tree->innermost->depth > 0;
}

/* Returns the open region that encloses this one, or the root. */
static inline pg_region *pg_call_tree_outer(pg_call_tree *tree, const pg_region *open) {
    bool is_outermost =
        open->parent == atomic_load_explicit(&tree->explicit_parent, memory_order_relaxed);
    return is_outermost ? &tree->regions.root : open->parent;
}

/* Notes when a call was. Call it before the wall time is added to the sum. */
static inline void pg_node_add_interval(pg_node *node, int64_t begin_ns, int64_t end_ns) {
    if (atomic_load_explicit(&node->values[PG_WALL].sum, memory_order_relaxed) == 0) {
        atomic_store_explicit(&node->first_ns, begin_ns, memory_order_release);
    }
    atomic_store_explicit(&node->last_begin_ns, begin_ns, memory_order_release);
    atomic_store_explicit(&node->last_end_ns, end_ns, memory_order_release);
    if (node->timeline) {
        pg_timeline_add(node->timeline, begin_ns, end_ns);
    }
}

/* Without a timeline a node knows only its last call, which another thread's may overlap. */
static inline bool pg_node_needs_timeline(const pg_recorder *recorder, const pg_node *node) {
    return !node->timeline && atomic_load_explicit(&recorder->has_threads, memory_order_relaxed) &&
           atomic_load_explicit(&node->last_end_ns, memory_order_relaxed) != 0;
}

/* Ends the open call's work counts, and adds them to the sums if the call `counts`. */
void pg_node_end_work(const pg_recorder *recorder, pg_node *node, bool counts);
/* Adds the node's latest calls, while its thread may go on. Returns false when out of memory. */
bool pg_node_add_calls(const pg_node *node, pg_calls *calls);
/* Marks every open call as invalid. */
void pg_call_tree_invalidate(pg_call_tree *tree);

/* The functions below need the lock. */

/* Adds an empty tree to the recorder. Returns NULL when out of memory. */
pg_call_tree *pg_call_tree_new(pg_recorder *recorder, int64_t tid);
/* Takes the tree off its recorder's list. */
void pg_call_tree_unlist(pg_call_tree *tree);
/* Frees a tree that no recorder or thread lists any more. */
void pg_call_tree_free(pg_call_tree *tree);
/* Gives each node a `twin` with the same path in another tree. Returns false if there is no room.
 */
bool pg_call_tree_mirror(pg_call_tree *other, pg_call_tree *tree);
/* Forgets the calls that have ended, and frees the regions of a large tree. With `to_twins`, it
 * first copies those calls to the nodes' twins. Hold the handle of the tree's thread. */
void pg_call_tree_clear(pg_call_tree *tree, bool to_twins);
/* Counts a call that has ended in a tree that many callers share. */
void pg_node_end_shared_call(pg_node *node, pg_ending how);
/* Finds or adds the node for a caller whose innermost open region, or the root, is `open`. */
int pg_call_tree_node(pg_call_tree *tree, pg_region *open, const pg_place *place, pg_node **node,
                      const char *call, papigen_error *error);
/* In a forked child, keeps the open regions open, and has them count from zero. */
void pg_call_tree_restart(pg_call_tree *tree);
/* Explains that `name` cannot end now. `innermost` is NULL if no region is open. */
int pg_fail_mismatch(const char *name, const char *innermost, const char *call,
                     papigen_error *error);

#endif
