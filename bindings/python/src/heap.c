/* Holds all the memory that the allocators have free, so that whatever is allocated next lies in
 * new pages and causes page faults. _pytest/heap.py is its only user. */
#include "extension.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ALIGNMENT = 16,                 /* of both allocators, and so the step between sizes */
    LARGEST_CACHED = 1024,          /* glibc keeps each size up to this in a list apart */
    GAP = LARGEST_CACHED << 15,     /* 32 MB */
    FIRST_THRESHOLD = 128 << 10,    /* where glibc's mmap and trim thresholds start */
    LAST_MMAP_THRESHOLD = 32 << 20, /* and how far they rise as large blocks are freed */
    LAST_TRIM_THRESHOLD = 64 << 20,
    MOST_MAPPED_BLOCKS = 65536, /* glibc's default */
};

/* Lists, each linked through the first word of its blocks. */
typedef struct hold {
    void *small_blocks; /* Python's */
    void *malloc_blocks;
    void *gaps; /* malloc's blocks of size GAP */
} hold;

/* No Python code runs under it, so only a Python with no GIL ever waits for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int hold_count;
static bool restores_huge_pages;

static void push(void **list, void *block) {
    if (block != NULL) {
        *(void **)block = *list;
        *list = block;
    }
}

static void free_all(void *list, void (*free_block)(void *)) {
    while (list != NULL) {
        void *next = *(void **)list;
        free_block(list);
        list = next;
    }
}

/* Python's small objects */

/* PyObjectArenaAllocator. It and its two calls are public, but not in the stable ABI. */
typedef struct arena_allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void (*free)(void *context, void *arena, size_t size);
} arena_allocator;

static bool was_asked_for_arena;

static void *refuse_arena(void *Py_UNUSED(context), size_t Py_UNUSED(size)) {
    was_asked_for_arena = true;
    return NULL; /* Python then calls malloc. */
}

/* Python asks for an arena only once it has no room for a size. Gives the bytes taken. */
static size_t take_small_blocks(hold *held, Py_ssize_t largest) {
    void (*get_allocator)(arena_allocator *) = NULL;
    void (*set_allocator)(arena_allocator *) = NULL;
    *(void **)&get_allocator = dlsym(RTLD_DEFAULT, "PyObject_GetArenaAllocator");
    *(void **)&set_allocator = dlsym(RTLD_DEFAULT, "PyObject_SetArenaAllocator");
    /* A Python with no GIL has no pymalloc, and its other threads need arenas for their frames. */
    if (largest == 0 || get_allocator == NULL || set_allocator == NULL) {
        return 0;
    }
    arena_allocator usual;
    get_allocator(&usual);
    set_allocator(&(arena_allocator){usual.context, refuse_arena, usual.free});
    /* If Python does not use pymalloc after all, this ends the search. */
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    size_t most_bytes = ((size_t)usage.ru_maxrss << 10) + GAP;
    size_t bytes = 0;
    for (Py_ssize_t size = largest; size > 0; size -= ALIGNMENT) {
        void *block = NULL;
        was_asked_for_arena = false;
        while ((block = PyObject_Malloc((size_t)size)) != NULL && !was_asked_for_arena &&
               bytes < most_bytes) {
            push(&held->small_blocks, block);
            bytes += (size_t)size;
        }
        PyObject_Free(block);
    }
    set_allocator(&usual);
    /* Each size gets its first page now, so that a few passing objects cause no fault. */
    for (Py_ssize_t size = largest; size > 0; size -= ALIGNMENT) {
        push(&held->small_blocks, PyObject_Malloc((size_t)size));
    }
    return bytes;
}

/* malloc */

/* A block in glibc's heap has a word to spare, if its size is a multiple of the alignment. One
 * that glibc mapped by itself has not, and nor has one from any other malloc. */
static bool is_in_glibc_heap(void *block) {
    return block != NULL && malloc_usable_size(block) % ALIGNMENT == sizeof(size_t);
}

#ifdef __GLIBC__
/* Setting them also stops them from moving. */
static void set_thresholds(int for_mmap, int for_trim) {
    mallopt(M_MMAP_THRESHOLD, for_mmap);
    mallopt(M_TRIM_THRESHOLD, for_trim);
}

/* With a threshold of 0, glibc maps a block only once it has no room for that size. */
static void take_all_of_size(void **list, size_t size) {
    void *block = NULL;
    while (is_in_glibc_heap(block = malloc(size))) {
        push(list, block);
    }
    free(block);
}

/* Takes all but the gaps, which it lists. */
static void take_malloc_blocks(hold *held) {
    malloc_trim(0); /* Free pages become new again, in other threads' arenas too. */
    mallopt(M_MMAP_MAX, INT_MAX);
    set_thresholds(0, FIRST_THRESHOLD);
    take_all_of_size(&held->gaps, GAP);
    for (size_t size = GAP / 8; size > 0;
         size = size > LARGEST_CACHED ? size / 8 : size - ALIGNMENT) {
        take_all_of_size(&held->malloc_blocks, size);
    }
    /* Low thresholds make other threads' arenas give back what they free. */
    set_thresholds(FIRST_THRESHOLD, FIRST_THRESHOLD);
    mallopt(M_MMAP_MAX, MOST_MAPPED_BLOCKS);
}

/* A program that frees a block and makes another gets the same pages again. So must a call, or a
 * loop would fault and slow down on each turn. So the call gets a gap of new pages below a block
 * that is in use, where glibc does not give what is freed back to the kernel. */
static void open_gap(hold *held) {
    if (held->gaps == NULL) {
        mallopt(M_MMAP_MAX, 0);
        push(&held->gaps, malloc(GAP));
        push(&held->malloc_blocks, malloc(FIRST_THRESHOLD));
        mallopt(M_MMAP_MAX, MOST_MAPPED_BLOCKS);
    }
    void **gap = held->gaps;
    if (gap != NULL) {
        held->gaps = *gap;
        /* Shrinking it frees the rest, which then starts a page and has that page already. */
        size_t page = (size_t)sysconf(_SC_PAGESIZE);
        push(&held->malloc_blocks, realloc(gap, 2 * page - (uintptr_t)gap % page));
    }
}
#else
#define set_thresholds(for_mmap, for_trim) ((void)0)
#define take_malloc_blocks(held) ((void)0)
#define open_gap(held) ((void)0)
#endif

/* Holds */

static void release(PyObject *capsule) {
    hold *held = PyCapsule_GetPointer(capsule, NULL);
    free_all(held->small_blocks, PyObject_Free);
    free_all(held->malloc_blocks, free);
    free_all(held->gaps, free);
    free(held);
    pthread_mutex_lock(&lock);
    if (--hold_count == 0) {
        /* They cannot be made to move again, so they go where they would end up. */
        set_thresholds(LAST_MMAP_THRESHOLD, LAST_TRIM_THRESHOLD);
        if (restores_huge_pages) {
            prctl(PR_SET_THP_DISABLE, 0L, 0L, 0L, 0L);
        }
    }
    pthread_mutex_unlock(&lock);
}

PyObject *py_hold_free_memory(PyObject *Py_UNUSED(module), PyObject *argument) {
    Py_ssize_t largest_small = PyLong_AsSsize_t(argument);
    if (PyErr_Occurred()) {
        return NULL;
    }
    hold *held = calloc(1, sizeof *held);
    if (held == NULL) {
        return PyErr_NoMemory();
    }
    PyObject *capsule = PyCapsule_New(held, NULL, release);
    if (capsule == NULL) {
        free(held);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    if (hold_count++ == 0) {
        /* A huge page is one fault in place of 512, and only if the kernel has one to give. */
        restores_huge_pages = prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 0 &&
                              prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L) == 0;
    }
    size_t small_bytes = take_small_blocks(held, largest_small);
    take_malloc_blocks(held);
    if (hold_count > 1) {
        open_gap(held);
    } else { /* Later holds choose among the gaps, or else the heap would grow with each test. */
        free_all(held->gaps, free);
        held->gaps = NULL;
    }
    pthread_mutex_unlock(&lock);
    return Py_BuildValue("Nn", capsule, (Py_ssize_t)small_bytes);
}

PyObject *py_has_glibc_malloc(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    void *block = malloc(ALIGNMENT);
    bool has_it = is_in_glibc_heap(block);
    free(block);
    return PyBool_FromLong(has_it);
}
