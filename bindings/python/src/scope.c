/* A context manager over two calls. It runs no Python code, which would show in the counts. */
#include "extension.h"

typedef struct scope {
    PyObject base;
    PyObject *begin;
    PyObject *end;
    PyObject *arguments;
} scope;

static PyObject *scope_new(PyTypeObject *python_class, PyObject *args, PyObject *keywords) {
    Py_ssize_t count = PyTuple_Size(args);
    if (count < 2 || (keywords != NULL && PyDict_Size(keywords) != 0)) {
        PyErr_SetString(PyExc_TypeError, "a Scope takes begin, end and their arguments");
        return NULL;
    }
    PyObject *arguments = PyTuple_GetSlice(args, 2, count);
    scope *self = arguments == NULL ? NULL : (scope *)PyType_GenericAlloc(python_class, 0);
    if (self == NULL) {
        Py_XDECREF(arguments);
        return NULL;
    }
    self->begin = PyTuple_GetItem(args, 0);
    self->end = PyTuple_GetItem(args, 1);
    self->arguments = arguments;
    Py_INCREF(self->begin);
    Py_INCREF(self->end);
    return (PyObject *)self;
}

/* A scope never changes, so like a tuple it leaves breaking a cycle to the cycle's other members.
 */
static int scope_traverse(PyObject *object, visitproc visit, void *arg) {
    scope *self = (scope *)object;
#if PY_VERSION_HEX >= 0x03090000
    Py_VISIT(Py_TYPE(object));
#endif
    Py_VISIT(self->begin);
    Py_VISIT(self->end);
    Py_VISIT(self->arguments);
    return 0;
}

static void scope_dealloc(PyObject *object) {
    scope *self = (scope *)object;
    PyTypeObject *python_class = Py_TYPE(object);
    PyObject_GC_UnTrack(object);
    Py_DECREF(self->begin);
    Py_DECREF(self->end);
    Py_DECREF(self->arguments);
    PyObject_GC_Del(object);
    Py_DECREF(python_class);
}

static PyObject *scope_enter(PyObject *object, PyObject *Py_UNUSED(ignored)) {
    scope *self = (scope *)object;
    return PyObject_Call(self->begin, self->arguments, NULL);
}

static PyObject *scope_exit(PyObject *object, PyObject *const *Py_UNUSED(args),
                            Py_ssize_t Py_UNUSED(nargs)) {
    scope *self = (scope *)object;
    PyObject *result = PyObject_Call(self->end, self->arguments, NULL);
    if (result == NULL) {
        return NULL;
    }
    Py_DECREF(result); /* A true result would swallow the body's exception. */
    return py_none();
}

static PyMethodDef scope_methods[] = {
    {"__enter__", scope_enter, METH_NOARGS, "__enter__($self, /)\n--\n\nBegins it."},
    {"__exit__", PY_METHOD(scope_exit), METH_FASTCALL,
     "__exit__($self, /, *exception)\n--\n\nEnds it, whether or not the body raised."},
    {0},
};

bool py_add_scope_type(PyObject *module) {
    PyType_Slot slots[] = {
        {Py_tp_doc, "Calls begin(*arguments) on entering, and end(*arguments) on leaving."},
        {Py_tp_new, (void *)scope_new},
        {Py_tp_dealloc, (void *)scope_dealloc},
        {Py_tp_traverse, (void *)scope_traverse},
        {Py_tp_methods, scope_methods},
        {0},
    };
    PyType_Spec spec = {"papi._papi.Scope", sizeof(scope), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
    PyObject *type = PyType_FromSpec(&spec);
    bool is_added = type != NULL && PyObject_SetAttrString(module, "Scope", type) == 0;
    Py_XDECREF(type);
    return is_added;
}
