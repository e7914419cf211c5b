/* Python's empty native call, its barest calls, and PAPI's initialisation with nothing to import.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "../c/bare.h"

#include <papi.h>

static PyObject *nothing(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module, (void)arguments, (void)count;
    Py_RETURN_NONE;
}

#define WRAP(name)                                                                                 \
    static PyObject *call_##name(PyObject *module, PyObject *leader) {                             \
        (void)module;                                                                              \
        if (name((int)PyLong_AsLong(leader)) != 0) {                                               \
            return PyErr_Format(PyExc_RuntimeError, "a system call failed");                       \
        }                                                                                          \
        Py_RETURN_NONE;                                                                            \
    }
WRAP(bare_read)
WRAP(bare_start)
WRAP(bare_stop)

static PyObject *library_init(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT) {
        return PyErr_Format(PyExc_RuntimeError, "PAPI_library_init failed");
    }
    Py_RETURN_NONE;
}

/* The interpreter has a shortcut for METH_FASTCALL that it lacks for METH_NOARGS. */
static PyMethodDef methods[] = {
    {"nothing", (PyCFunction)(void (*)(void))nothing, METH_FASTCALL, NULL},
    {"bare_read", call_bare_read, METH_O, NULL},
    {"bare_start", call_bare_start, METH_O, NULL},
    {"bare_stop", call_bare_stop, METH_O, NULL},
    {"library_init", library_init, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "native", .m_methods = methods};

PyMODINIT_FUNC PyInit_native(void) {
    return PyModuleDef_Init(&definition);
}
