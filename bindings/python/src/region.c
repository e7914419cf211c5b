/* The context manager under papi.Region. It runs no Python code, which would show in the counts,
 * unless coroutines, generators or greenlets may be taking turns on the thread. */
#include "extension.h"

#include <stdatomic.h>

typedef struct region {
    PyObject base;
    PyObject
        *arguments; /* the recorder, the name, and a dict that is empty unless turns are taken */
    /* NULL, or the code that last entered it and cannot be suspended */
    PyObject *_Atomic plain_code;
    PyObject *turns;
    PyObject *kept; /* NULL, or what `name` points into */
    papigen_recorder recorder;
    const char *name;
} region;

static PyObject *modules, *greenlet_name, *flags_name, *names_name, *enter_name;

static PyObject *region_new(PyTypeObject *python_class, PyObject *args, PyObject *keywords) {
    PyObject *recorder, *name, *turns;
    static char *no_names[] = {"", "", "", NULL};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!OO!:Region", no_names, py_handle_base,
                                     &recorder, &name, &PyDict_Type, &turns)) {
        return NULL;
    }
    py_call call = {"region", NULL};
    const char *text = NULL;
    bool is_text = py_to(&call, "name", &py_text, name, (void *)&text);
    region *self = is_text ? (region *)PyType_GenericAlloc(python_class, 0) : NULL;
    if (self == NULL) {
        Py_XDECREF(call.kept);
        return NULL;
    }
    Py_INCREF(args);
    self->arguments = args;
    self->turns = turns;
    self->kept = call.kept;
    self->recorder = py_handle(recorder);
    self->name = text;
    return (PyObject *)self;
}

/* A region's arguments never change, so like a tuple it leaves breaking a cycle to the other
 * members. */
static int region_traverse(PyObject *object, visitproc visit, void *arg) {
#if PY_VERSION_HEX >= 0x03090000
    Py_VISIT(Py_TYPE(object));
#endif
    Py_VISIT(((region *)object)->arguments);
    return 0;
}

static void region_dealloc(PyObject *object) {
    PyTypeObject *python_class = Py_TYPE(object);
    PyObject_GC_UnTrack(object);
    Py_DECREF(((region *)object)->arguments);
    Py_XDECREF(((region *)object)->kept);
    Py_XDECREF(atomic_load(&((region *)object)->plain_code));
    PyObject_GC_Del(object);
    Py_DECREF(python_class);
}

/* Whether a block that this code enters ends before the code is suspended or returns. Code that
 * names __enter__, as an ExitStack does, may enter it for a caller. Gives -1 after an exception. */
static int is_plain(PyObject *code) {
    enum { GENERATOR = 0x20, COROUTINE = 0x80, ASYNC_GENERATOR = 0x200 }; /* as in `inspect` */
    PyObject *flags = PyObject_GetAttr(code, flags_name);
    PyObject *names = flags == NULL ? NULL : PyObject_GetAttr(code, names_name);
    int enters = names == NULL ? -1 : PySequence_Contains(names, enter_name);
    int result =
        enters < 0 ? -1
                   : !enters && !(PyLong_AsLong(flags) & (GENERATOR | COROUTINE | ASYNC_GENERATOR));
    Py_XDECREF(flags);
    Py_XDECREF(names);
    return result;
}

PyObject *py_is_plain_code(PyObject *Py_UNUSED(module), PyObject *code) {
    int result = is_plain(code);
    return result < 0 ? NULL : PyBool_FromLong(result);
}

static int is_caller_plain(region *self) {
    void *frame = PyEval_GetFrame(); /* Python 3.8 has no public name for its type. */
    if (frame == NULL) {
        return 1;
    }
#if PY_VERSION_HEX >= 0x03090000
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
#else
    PyObject *code = PyObject_GetAttrString((PyObject *)frame, "f_code");
#endif
    if (code == NULL) {
        return -1;
    }
    bool is_known = code == atomic_load_explicit(&self->plain_code, memory_order_relaxed);
    int result = is_known ? 1 : is_plain(code);
    PyObject *unused = !is_known && result == 1 ? atomic_exchange(&self->plain_code, code) : code;
    Py_XDECREF(unused);
    return result;
}

static PyObject *region_enter(PyObject *object, PyObject *Py_UNUSED(ignored)) {
    region *self = (region *)object;
    bool has_turns = PyDict_Size(self->turns) > 0 || PyDict_GetItem(modules, greenlet_name) != NULL;
    int is_simple = has_turns ? 0 : is_caller_plain(self);
    if (is_simple != 1) {
        return is_simple < 0 ? NULL : PyObject_CallMethod(object, "_enter_in_turn", NULL);
    }
    papigen_error error;
    return papigen_recorder_begin(self->recorder, self->name, &error) == 0 ? py_none()
                                                                           : py_raise(&error);
}

static PyObject *region_exit(PyObject *object, PyObject *const *args, Py_ssize_t nargs) {
    region *self = (region *)object;
    PyObject *exception_type = nargs > 0 ? args[0] : Py_None;
    if (PyDict_Size(self->turns) > 0) {
        return PyObject_CallMethod(object, "_leave_in_turn", "(O)", exception_type);
    }
    papigen_error error;
    int status = papigen_recorder_end(self->recorder, self->name, &error);
    /* The body's own exception matters more, and the report shows this failure too. */
    return status == 0 || exception_type != Py_None ? py_none() : py_raise(&error);
}

static PyMethodDef region_methods[] = {
    {"__enter__", region_enter, METH_NOARGS, "__enter__($self, /)\n--\n\nBegins the region."},
    {"__exit__", PY_METHOD(region_exit), METH_FASTCALL,
     "__exit__($self, /, *exception)\n--\n\nEnds the region, whether or not the body raised."},
    {0},
};

bool py_add_region_type(PyObject *module) {
    modules = py_import("sys", "modules");
    flags_name = modules == NULL ? NULL : PyUnicode_InternFromString("co_flags");
    names_name = flags_name == NULL ? NULL : PyUnicode_InternFromString("co_names");
    enter_name = names_name == NULL ? NULL : PyUnicode_InternFromString("__enter__");
    greenlet_name = enter_name == NULL ? NULL : PyUnicode_InternFromString("greenlet");
    PyType_Slot slots[] = {
        {Py_tp_doc, "Begins a recorder's region on entering, and ends it on leaving."},
        {Py_tp_new, (void *)region_new},
        {Py_tp_dealloc, (void *)region_dealloc},
        {Py_tp_traverse, (void *)region_traverse},
        {Py_tp_methods, region_methods},
        {0},
    };
    PyType_Spec spec = {"papi._papi.Region", sizeof(region), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
    PyObject *type = greenlet_name == NULL ? NULL : PyType_FromSpec(&spec);
    bool is_added = type != NULL && PyObject_SetAttrString(module, "Region", type) == 0;
    Py_XDECREF(type);
    return is_added;
}
