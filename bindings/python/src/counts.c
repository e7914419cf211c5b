/* Where counts go: into a tuple, or into the caller's buffer. */
#include "extension.h"

#include <string.h>

bool py_new_counts(py_call *call, int (*num_events)(uint64_t, int *, papigen_error *),
                   PyObject *self, py_counts *counts) {
    int count = 0;
    if (num_events(py_handle(self), &count, NULL) != 0) {
        count = 0; /* The call itself fails next, under its own name. */
    }
    counts->count = (size_t)count;
    counts->items = count <= PY_USUAL_EVENTS ? memset(counts->usual, 0, sizeof counts->usual)
                                             : py_scratch(call, counts->count, sizeof(int64_t));
    return counts->items != NULL;
}

PyObject *py_counts_refused(const py_call *call, PyObject *self, const papigen_error *error) {
    if (!PyObject_HasAttrString(self, "_counts_refused")) {
        return py_raise(error);
    }
    PyObject *exception = py_exception(error);
    return exception == NULL
               ? NULL
               : PyObject_CallMethod(self, "_counts_refused", "sN", call->name, exception);
}

static bool holds_int64(const Py_buffer *view) {
    const char *format = view->format;
    if (view->itemsize != sizeof(int64_t) || format == NULL ||
        (uintptr_t)view->buf % _Alignof(int64_t) != 0) {
        return view->len == 0; /* An empty array may point anywhere. The core finds it short. */
    }
    char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
    if (format[0] == '@' || format[0] == '=' || format[0] == native_order) {
        format++;
    }
    return (format[0] == 'q' || format[0] == 'l') && format[1] == '\0';
}

static __attribute__((cold, noinline)) bool refuse_object(const py_call *call,
                                                          const char *parameter, PyObject *object) {
    PyErr_Clear();
    return py_wrong_type(call, parameter,
                         "a writable, contiguous buffer such as array.array('q', [0, 0])", object);
}

static __attribute__((cold, noinline)) bool refuse_items(const py_call *call, const char *parameter,
                                                         const Py_buffer *view) {
    PyErr_Format(PyExc_TypeError,
                 "%s(): %s must hold aligned, signed 64-bit integers, as array.array('q') and "
                 "numpy.int64 do, not items of format '%s'",
                 call->name, parameter, view->format == NULL ? "B" : view->format);
    return false;
}

/* The last class of buffer, if it can never change, and its functions. Calling them directly saves
 * a call on each side of every read. */
static PyTypeObject *usual_class;
static int (*usual_get)(PyObject *, Py_buffer *, int);
static void (*usual_release)(PyObject *, Py_buffer *);

static __attribute__((noinline)) int get_unusual(PyObject *object, Py_buffer *view, int flags) {
    int status = PyObject_GetBuffer(object, view, flags);
#if PY_VERSION_HEX >= 0x030A0000 && !defined(Py_GIL_DISABLED)
    PyTypeObject *python_class = Py_TYPE(object), *previous = usual_class;
    if (status == 0 && PyType_HasFeature(python_class, Py_TPFLAGS_IMMUTABLETYPE)) {
        Py_INCREF((PyObject *)python_class);
        usual_class = python_class;
        usual_get = PyType_GetSlot(python_class, Py_bf_getbuffer);
        usual_release = PyType_GetSlot(python_class, Py_bf_releasebuffer);
        Py_XDECREF((PyObject *)previous);
    }
#endif
    return status;
}

extern inline __attribute__((always_inline)) void py_release_buffer(Py_buffer *view) {
    if (view->obj == NULL || Py_TYPE(view->obj) != usual_class) {
        PyBuffer_Release(view);
        return;
    }
    if (usual_release != NULL) {
        usual_release(view->obj, view);
    }
    Py_DECREF(view->obj);
}

/* With link-time optimisation it becomes part of each read. */
extern inline __attribute__((always_inline)) bool
py_to_buffer(const py_call *call, const char *parameter, PyObject *object, Py_buffer *view) {
    const int flags = PyBUF_WRITABLE | PyBUF_FORMAT | PyBUF_ND;
    if ((Py_TYPE(object) == usual_class ? usual_get : get_unusual)(object, view, flags) != 0) {
        view->obj = NULL;
        return refuse_object(call, parameter, object);
    }
    return holds_int64(view) || refuse_items(call, parameter, view);
}
