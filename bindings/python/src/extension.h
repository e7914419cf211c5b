/* What the generated glue and the hand-written parts of the extension share.
 *
 * A free-threaded Python runs all of it on several threads at once. So whatever changes after the
 * import is atomic, has a lock, or is left out there. */
#ifndef PY_EXTENSION_H
#define PY_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/generated/internal.h"

/* Types */

typedef enum py_kind {
    PY_KIND_BOOL,
    PY_KIND_INT,
    PY_KIND_UINT,
    PY_KIND_INT64,
    PY_KIND_UINT64,
    PY_KIND_FLOAT,
    PY_KIND_DOUBLE,
    PY_KIND_TEXT,
    PY_KIND_EVENT,
    PY_KIND_GROUP,
    PY_KIND_HANDLE,
    PY_KIND_RECORD,
} py_kind;

typedef struct py_type py_type;

typedef struct py_field {
    py_type *type;
    size_t offset;
    bool is_list;
    size_t count_offset;
} py_field;

/* A type that crosses the C boundary. */
struct py_type {
    py_kind kind;
    size_t size;
    const char *name;
    PyObject *_Atomic python_class; /* imported on first use */

    /* For a record: its fields, ended by one with no type. */
    const py_field *fields;

    /* For a handle. The extension defines `base`, and `python_class` is it or its idiom class. */
    const char *qualified_name;
    const char *doc;
    PyMethodDef *methods;
    int (*close)(uint64_t handle, papigen_error *error);
    PyObject *base;
};

extern py_type py_bool, py_int, py_uint, py_int64, py_uint64, py_float, py_double, py_text,
    py_event;

/* These are in the generated glue.c, and each ends with an empty entry. */
extern PyMethodDef py_functions[];
extern py_type *const py_handle_types[];

/* PyMethodDef holds every calling convention under one pointer type. */
#define PY_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Imports an attribute of a module. */
PyObject *py_import(const char *module, const char *name);

/* Gives the class of a group, handle or record, borrowed. */
PyObject *py_class(py_type *type);

/* Arguments. Each function raises an exception if it returns false. */

typedef struct py_call {
    const char *name;
    PyObject *kept; /* NULL, or a list of what the converted arguments point into */
} py_call;

/* Sorts positional and keyword arguments into `given`, in the order of `names`. */
bool py_parse(const py_call *call, const char *const *names, Py_ssize_t count,
              PyObject *const *args, Py_ssize_t nargs, PyObject *keywords, PyObject **given);
bool py_wrong_count(const py_call *call, Py_ssize_t count, Py_ssize_t nargs);

bool py_convert(py_call *call, const char *parameter, const py_type *type, PyObject *object,
                void *value);

/* An amount that is a plain int takes a short way, since a loop may add to a counter. */
static inline bool py_to_int64(py_call *call, const char *parameter, const py_type *type,
                               PyObject *object, int64_t *value) {
    int overflow = !PyLong_CheckExact(object);
    *value = overflow ? 0 : PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow || py_convert(call, parameter, type, object, value);
}

#define py_to(call, parameter, type, object, value)                                                \
    _Generic((value), int64_t *: py_to_int64, default: py_convert)(call, parameter, type, object,  \
                                                                   value)

bool py_to_list(py_call *call, const char *parameter, const py_type *type, PyObject *object,
                void **items, size_t *count);

/* Gives zeroed memory that lasts as long as the call, or NULL. */
void *py_scratch(py_call *call, size_t count, size_t size);

/* Results. These give NULL at once if an exception is pending, so that calls can be nested. */

PyObject *py_from(py_type *type, const void *value);
PyObject *py_from_list(py_type *type, const void *items, size_t count);

/* These take over the reference to the tuple, which may be NULL. */
PyObject *py_record(py_type *type, PyObject *fields);
PyObject *py_iterator(PyObject *items);

static inline PyObject *py_none(void) {
    Py_INCREF(Py_None);
    return Py_None;
}

/* Errors */

/* Raises the PapiError subclass for the error, and gives NULL. */
PyObject *py_raise(const papigen_error *error);
PyObject *py_exception(const papigen_error *error);

/* These raise an exception about an argument, and give false. */
bool py_wrong_type(const py_call *call, const char *parameter, const char *expected,
                   PyObject *object);
bool py_refuse_nul(const py_call *call, const char *parameter);

/* Handles */

typedef struct py_handle_object {
    PyObject base;
    uint64_t handle;
    const py_type *_Atomic type; /* NULL while there is no handle */
} py_handle_object;

extern PyTypeObject *py_handle_base;

static inline uint64_t py_handle(PyObject *self) {
    return ((py_handle_object *)self)->handle;
}

/* Gives an instance of the class that owns the handle. On failure it closes the handle. */
PyObject *py_own_handle(const py_type *type, PyObject *python_class, uint64_t handle);
PyObject *py_idiom(PyObject *module, PyObject *python_class);
bool py_add_handle_types(PyObject *module);
bool py_add_region_type(PyObject *module);
PyObject *py_is_plain_code(PyObject *module, PyObject *code);

/* The heap */

PyObject *py_hold_free_memory(PyObject *module, PyObject *argument);
PyObject *py_has_glibc_malloc(PyObject *module, PyObject *nothing);

/* Counts */

enum { PY_USUAL_EVENTS = 16 };

/* Room for the counts of a call that gives them as a tuple. */
typedef struct py_counts {
    int64_t *items;
    size_t count;
    int64_t usual[PY_USUAL_EVENTS];
} py_counts;

bool py_new_counts(py_call *call, int (*num_events)(uint64_t, int *, papigen_error *),
                   PyObject *self, py_counts *counts);

/* Lets an idiom class answer a call that the core refused, or else raises the error. */
PyObject *py_counts_refused(const py_call *call, PyObject *self, const papigen_error *error);

/* Borrows the caller's buffer of int64. py_release_buffer must follow, even on failure. */
bool py_to_buffer(const py_call *call, const char *parameter, PyObject *object, Py_buffer *view);
void py_release_buffer(Py_buffer *view);

#endif
