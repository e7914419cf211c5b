/* The objects that own the core's handles. */
#include "extension.h"

#include <stdatomic.h>

PyTypeObject *py_handle_base;

static void close_handle(const py_type *type, uint64_t handle) {
    if (type != NULL) {
        PyThreadState *thread = PyEval_SaveThread();
        (void)type->close(handle, NULL); /* Nobody is left to tell of a failure. */
        PyEval_RestoreThread(thread);
    }
}

PyObject *py_own_handle(const py_type *type, PyObject *python_class, uint64_t handle) {
    PyObject *self = NULL;
    if (python_class != NULL) {
        /* papi.EventSet may have been replaced, by a mock for one. */
        bool is_usable = PyType_Check(python_class) &&
                         PyType_IsSubtype((PyTypeObject *)python_class, (PyTypeObject *)type->base);
        self = PyType_GenericAlloc((PyTypeObject *)(is_usable ? python_class : type->base), 0);
    }
    if (self == NULL) {
        close_handle(type, handle);
        return NULL;
    }
    ((py_handle_object *)self)->handle = handle;
    ((py_handle_object *)self)->type = type;
    return self;
}

static void handle_dealloc(PyObject *self) {
    PyTypeObject *python_class = Py_TYPE(self);
    close_handle(((py_handle_object *)self)->type, py_handle(self));
    ((freefunc)PyType_GetSlot(python_class, Py_tp_free))(self);
    Py_DECREF(python_class);
}

static PyObject *handle_enter(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    Py_INCREF(self);
    return self;
}

static PyObject *handle_exit(PyObject *self, PyObject *Py_UNUSED(exception)) {
    py_handle_object *owner = (py_handle_object *)self;
    if (owner->type == NULL) {
        return py_none();
    }
    papigen_error error;
    PyThreadState *thread = PyEval_SaveThread();
    int status = owner->type->close(owner->handle, &error);
    PyEval_RestoreThread(thread);
    return status == 0 ? py_none() : py_raise(&error);
}

static PyObject *handle_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return PyErr_Format(PyExc_TypeError,
                        "cannot copy or pickle %R: its counters belong to this process. Pass the "
                        "events' names, and create another from them.",
                        (PyObject *)Py_TYPE(self));
}

static PyObject *handle_take(PyObject *self, PyObject *other) {
    py_handle_object *to = (py_handle_object *)self;
    py_handle_object *from = (py_handle_object *)other;
    const py_type *type = PyObject_TypeCheck(other, py_handle_base) ? from->type : NULL;
    const py_type *none = NULL;
    if (type == NULL || !PyObject_TypeCheck(self, (PyTypeObject *)type->base) ||
        !atomic_compare_exchange_strong(&to->type, &none, type)) {
        PyErr_SetString(PyExc_TypeError, "an object takes one handle, of its own kind, once");
        return NULL;
    }
    to->handle = from->handle;
    from->handle = 0;
    from->type = NULL;
    return py_none();
}

static PyMethodDef handle_methods[] = {
    {"__enter__", handle_enter, METH_NOARGS, "__enter__($self, /)\n--\n\nGives the object itself."},
    {"__exit__", handle_exit, METH_VARARGS, "__exit__($self, /, *exception)\n--\n\nCloses it."},
    {"__reduce__", handle_reduce, METH_NOARGS,
     "__reduce__($self, /)\n--\n\nRefuses to copy or pickle it."},
    {"_take_handle", handle_take, METH_O,
     "_take_handle($self, other, /)\n--\n\nMoves a new handle here, for a subclass's __init__."},
    {0},
};

/* CPython takes its fastest path to a C method only when the object's class is exactly the one
 * that defines the method. So an idiom class gets the methods that it inherits as its own. */
PyObject *py_idiom(PyObject *Py_UNUSED(module), PyObject *python_class) {
    for (py_type *const *type = py_handle_types; *type != NULL; type++) {
        if (!PyType_Check(python_class) ||
            !PyType_IsSubtype((PyTypeObject *)python_class, (PyTypeObject *)(*type)->base)) {
            continue;
        }
        for (PyMethodDef *method = (*type)->methods; method->ml_name != NULL; method++) {
            PyObject *current = PyObject_GetAttrString(python_class, method->ml_name);
            if (current == NULL) {
                return NULL;
            }
            bool is_inherited = Py_TYPE(current) == &PyMethodDescr_Type;
            Py_DECREF(current);
            if (is_inherited) {
                PyObject *own = PyDescr_NewMethod((PyTypeObject *)python_class, method);
                bool is_set =
                    own != NULL && PyObject_SetAttrString(python_class, method->ml_name, own) == 0;
                Py_XDECREF(own);
                if (!is_set) {
                    return NULL;
                }
            }
        }
    }
    Py_INCREF(python_class);
    return python_class;
}

static PyObject *new_type(const char *name, PyType_Slot *slots, PyObject *bases) {
    PyType_Spec spec = {name, sizeof(py_handle_object), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                        slots};
    return PyType_FromSpecWithBases(&spec, bases);
}

bool py_add_handle_types(PyObject *module) {
    PyType_Slot base_slots[] = {
        {Py_tp_doc, "An object of the core. It is closed by `with`, and when it is dropped."},
        {Py_tp_dealloc, (void *)handle_dealloc},
        {Py_tp_methods, handle_methods},
        {0},
    };
    PyObject *base = new_type("papi._papi.Handle", base_slots, NULL);
    py_handle_base = (PyTypeObject *)base;
    PyObject *bases = base == NULL ? NULL : PyTuple_Pack(1, base);
    bool is_added = bases != NULL && PyObject_SetAttrString(module, "Handle", base) == 0;
    for (py_type *const *each = py_handle_types; is_added && *each != NULL; each++) {
        py_type *type = *each;
        PyType_Slot slots[] = {{Py_tp_doc, (void *)type->doc}, {Py_tp_methods, type->methods}, {0}};
        type->base = new_type(type->qualified_name, slots, bases);
        is_added =
            type->base != NULL && PyObject_SetAttrString(module, type->name, type->base) == 0;
    }
    Py_XDECREF(bases);
    return is_added;
}
