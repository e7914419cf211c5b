/* Python arguments as C values. */
#include "extension.h"

#include <limits.h>
#include <string.h>

bool py_wrong_count(const py_call *call, Py_ssize_t count, Py_ssize_t nargs) {
    PyErr_Format(PyExc_TypeError, "%s() takes %zd argument%s (%zd given)", call->name, count,
                 count == 1 ? "" : "s", nargs);
    return false;
}

bool py_parse(const py_call *call, const char *const *names, Py_ssize_t count,
              PyObject *const *args, Py_ssize_t nargs, PyObject *keywords, PyObject **given) {
    if (nargs > count) {
        return py_wrong_count(call, count, nargs);
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        given[i] = i < nargs ? args[i] : NULL;
    }
    Py_ssize_t keyword_count = keywords == NULL ? 0 : PyTuple_Size(keywords);
    for (Py_ssize_t k = 0; k < keyword_count; k++) {
        PyObject *keyword = PyTuple_GetItem(keywords, k);
        Py_ssize_t i = 0;
        while (i < count && PyUnicode_CompareWithASCIIString(keyword, names[i]) != 0) {
            i++;
        }
        if (i == count || given[i] != NULL) {
            PyErr_Format(PyExc_TypeError, "%s() got %s argument %R", call->name,
                         i == count ? "an unexpected keyword" : "multiple values for", keyword);
            return false;
        }
        given[i] = args[nargs + k];
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        if (given[i] == NULL) {
            PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'", call->name,
                         names[i]);
            return false;
        }
    }
    return true;
}

/* Hands a new reference, which may be NULL, to the call. Gives it back borrowed. */
static PyObject *keep(py_call *call, PyObject *object) {
    if (object == NULL) {
        return NULL;
    }
    if (call->kept == NULL) {
        call->kept = PyList_New(0);
    }
    bool is_kept = call->kept != NULL && PyList_Append(call->kept, object) == 0;
    Py_DECREF(object);
    return is_kept ? object : NULL;
}

void *py_scratch(py_call *call, size_t count, size_t size) {
    size_t bytes = (count + 1) * size; /* never empty, so that the allocator aligns it */
    PyObject *memory = keep(call, PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)bytes));
    return memory == NULL ? NULL : memset(PyByteArray_AsString(memory), 0, bytes);
}

static bool to_text(py_call *call, const char *parameter, PyObject *object, const char **text) {
    if (!PyUnicode_Check(object)) {
        return py_wrong_type(call, parameter, "a str", object);
    }
    Py_ssize_t length = 0;
    *text = PyUnicode_AsUTF8AndSize(object, &length);
    if (*text == NULL) {
        /* Python spells the bytes of a file name that are not UTF-8 as lone surrogates. */
        PyErr_Clear();
        PyObject *bytes = keep(call, PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"));
        if (bytes == NULL) {
            return false;
        }
        *text = PyBytes_AsString(bytes);
        length = PyBytes_Size(bytes);
    }
    return strlen(*text) == (size_t)length || py_refuse_nul(call, parameter);
}

static bool to_event(py_call *call, const char *parameter, PyObject *object, const char **text) {
    if (PyUnicode_Check(object)) {
        return to_text(call, parameter, object, text);
    }
    if (!PyIndex_Check(object) || PyBool_Check(object)) {
        return py_wrong_type(call, parameter, "an event's name, its code or a papi.Event", object);
    }
    PyObject *digits = keep(call, PyNumber_ToBase(object, 10));
    return digits != NULL && to_text(call, parameter, digits, text);
}

static bool to_integer(const py_call *call, const char *parameter, py_kind kind, PyObject *object,
                       void *value) {
    if (!PyIndex_Check(object)) {
        return py_wrong_type(call, parameter, "an int", object);
    }
    PyObject *integer = PyNumber_Index(object);
    if (integer == NULL) {
        return false;
    }
    bool fits = true;
    if (kind == PY_KIND_UINT64) {
        *(uint64_t *)value = PyLong_AsUnsignedLongLong(integer);
    } else if (kind == PY_KIND_INT64) {
        *(int64_t *)value = PyLong_AsLongLong(integer);
    } else {
        /* A constant is an int or, like PAPI_DOM_HWSPEC, an unsigned that stands for its bits. */
        long long wide = PyLong_AsLongLong(integer);
        fits = wide >= (kind == PY_KIND_UINT ? 0 : INT_MIN) &&
               wide <= (kind == PY_KIND_INT ? (long long)INT_MAX : (long long)UINT_MAX);
        *(unsigned *)value = (unsigned)wide;
    }
    Py_DECREF(integer);
    if (fits && PyErr_Occurred() == NULL) {
        return true;
    }
    PyErr_Clear();
    PyErr_Format(PyExc_OverflowError, "%s(): %s is out of range: %R", call->name, parameter,
                 object);
    return false;
}

static bool to_real(const py_call *call, const char *parameter, py_kind kind, PyObject *object,
                    void *value) {
    double real = PyFloat_AsDouble(object);
    if (PyErr_Occurred() != NULL) {
        if (PyErr_ExceptionMatches(PyExc_TypeError)) {
            PyErr_Clear();
            py_wrong_type(call, parameter, "a float", object);
        }
        return false;
    }
    if (kind == PY_KIND_FLOAT) {
        *(float *)value = (float)real;
    } else {
        *(double *)value = real;
    }
    return true;
}

bool py_convert(py_call *call, const char *parameter, const py_type *type, PyObject *object,
                void *value) {
    switch (type->kind) {
    case PY_KIND_BOOL: {
        int truth = PyObject_IsTrue(object);
        *(bool *)value = truth > 0;
        return truth >= 0;
    }
    case PY_KIND_FLOAT:
    case PY_KIND_DOUBLE:
        return to_real(call, parameter, type->kind, object, value);
    case PY_KIND_TEXT:
        return to_text(call, parameter, object, (const char **)value);
    case PY_KIND_EVENT:
        return to_event(call, parameter, object, (const char **)value);
    case PY_KIND_HANDLE:
        if (!PyObject_TypeCheck(object, (PyTypeObject *)type->base)) {
            return py_wrong_type(call, parameter, type->name, object);
        }
        *(uint64_t *)value = py_handle(object);
        return true;
    default:
        return to_integer(call, parameter, type->kind, object, value);
    }
}

bool py_to_list(py_call *call, const char *parameter, const py_type *type, PyObject *object,
                void **items, size_t *count) {
    if (PyUnicode_Check(object) || PyBytes_Check(object)) {
        return py_wrong_type(call, parameter, "a list or another iterable of items", object);
    }
    /* A copy, because another thread may change the list while the call runs. */
    PyObject *tuple = keep(call, PySequence_Tuple(object));
    if (tuple == NULL) {
        return false;
    }
    *count = (size_t)PyTuple_Size(tuple);
    *items = py_scratch(call, *count, type->size);
    bool is_converted = *items != NULL;
    for (size_t i = 0; is_converted && i < *count; i++) {
        is_converted = py_convert(call, parameter, type, PyTuple_GetItem(tuple, (Py_ssize_t)i),
                                  (char *)*items + i * type->size);
    }
    return is_converted;
}
