/* C values as Python objects. */
#include "extension.h"

#include <string.h>

py_type py_bool = {.kind = PY_KIND_BOOL, .size = sizeof(bool)};
py_type py_int = {.kind = PY_KIND_INT, .size = sizeof(int)};
py_type py_uint = {.kind = PY_KIND_UINT, .size = sizeof(unsigned)};
py_type py_int64 = {.kind = PY_KIND_INT64, .size = sizeof(int64_t)};
py_type py_uint64 = {.kind = PY_KIND_UINT64, .size = sizeof(uint64_t)};
py_type py_float = {.kind = PY_KIND_FLOAT, .size = sizeof(float)};
py_type py_double = {.kind = PY_KIND_DOUBLE, .size = sizeof(double)};
py_type py_text = {.kind = PY_KIND_TEXT, .size = sizeof(const char *)};
py_type py_event = {.kind = PY_KIND_EVENT, .size = sizeof(const char *)};

PyObject *py_import(const char *module, const char *name) {
    PyObject *imports = PyImport_ImportModule("papi._imports");
    PyObject *attribute =
        imports == NULL ? NULL : PyObject_CallMethod(imports, "load", "ss", module, name);
    Py_XDECREF(imports);
    return attribute;
}

PyObject *py_class(py_type *type) {
    if (type->python_class == NULL) {
        const char *module = type->kind == PY_KIND_RECORD ? "papi._records" : "papi";
        type->python_class = py_import(module, type->name);
    }
    return type->python_class;
}

PyObject *py_record(py_type *type, PyObject *fields) {
    PyObject *python_class = fields == NULL ? NULL : py_class(type);
    PyObject *record = python_class == NULL ? NULL : PyObject_Call(python_class, fields, NULL);
    Py_XDECREF(fields);
    return record;
}

PyObject *py_iterator(PyObject *items) {
    PyObject *iterator = items == NULL ? NULL : PyObject_GetIter(items);
    Py_XDECREF(items);
    return iterator;
}

/* Puts a new reference, or NULL, into a new tuple. On failure it drops the tuple and gives NULL. */
static PyObject *with_item(PyObject *tuple, size_t index, PyObject *item) {
    if (item == NULL || PyTuple_SetItem(tuple, (Py_ssize_t)index, item) != 0) {
        Py_DECREF(tuple);
        return NULL;
    }
    return tuple;
}

/* NOLINTBEGIN(misc-no-recursion): records nest, but no record holds itself. */

static PyObject *from_field(const py_field *field, const char *record) {
    const void *value = record + field->offset;
    if (!field->is_list) {
        return py_from(field->type, value);
    }
    const void *count = record + field->count_offset;
    return py_from_list(field->type, *(const void *const *)value, *(const size_t *)count);
}

static PyObject *from_record(py_type *type, const void *record) {
    size_t count = 0;
    while (type->fields[count].type != NULL) {
        count++;
    }
    PyObject *fields = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; fields != NULL && i < count; i++) {
        fields = with_item(fields, i, from_field(&type->fields[i], record));
    }
    return py_record(type, fields);
}

static PyObject *convert(py_type *type, const void *value) {
    switch (type->kind) {
    case PY_KIND_BOOL:
        return PyBool_FromLong(*(const bool *)value);
    case PY_KIND_INT:
        return PyLong_FromLong(*(const int *)value);
    case PY_KIND_UINT:
        return PyLong_FromUnsignedLong(*(const unsigned *)value);
    case PY_KIND_INT64:
        return PyLong_FromLongLong(*(const int64_t *)value);
    case PY_KIND_UINT64:
        return PyLong_FromUnsignedLongLong(*(const uint64_t *)value);
    case PY_KIND_FLOAT:
        return PyFloat_FromDouble(*(const float *)value);
    case PY_KIND_DOUBLE:
        return PyFloat_FromDouble(*(const double *)value);
    case PY_KIND_GROUP: {
        PyObject *group = py_class(type);
        return group == NULL ? NULL : PyObject_CallMethod(group, "_of", "i", *(const int *)value);
    }
    case PY_KIND_HANDLE:
        return py_own_handle(type, py_class(type), *(const uint64_t *)value);
    case PY_KIND_RECORD:
        return from_record(type, value);
    default: {
        const char *text = *(const char *const *)value;
        return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    }
    }
}

PyObject *py_from(py_type *type, const void *value) {
    return PyErr_Occurred() != NULL ? NULL : convert(type, value);
}

PyObject *py_from_list(py_type *type, const void *items, size_t count) {
    PyObject *tuple = PyErr_Occurred() != NULL ? NULL : PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple != NULL && i < count; i++) {
        tuple = with_item(tuple, i, convert(type, (const char *)items + i * type->size));
    }
    return tuple;
}

/* NOLINTEND(misc-no-recursion) */
