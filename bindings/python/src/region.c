/* The context manager under papi.Region. It runs no Python code, which would show in the counts,
 * unless coroutines, generators or greenlets may be taking turns on the thread. */
#include "extension.h"

typedef struct region {
    PyObject base;
    PyObject
        *arguments; /* the recorder, the name, and a dict that is empty until turns are taken */
    PyObject *turns;
    PyObject *kept; /* NULL, or what `name` points into */
    papigen_recorder recorder;
    const char *name;
} region;

static PyObject *modules, *asyncio_name, *greenlet_name;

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

/* A region never changes, so like a tuple it leaves breaking a cycle to the other members. */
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
    PyObject_GC_Del(object);
    Py_DECREF(python_class);
}

/* Gives -1 after an exception. A program that has not imported asyncio runs no loop of it. */
static int is_loop_running(void) {
    static PyObject *get_running_loop;
    if (get_running_loop == NULL) {
        PyObject *asyncio = PyDict_GetItem(modules, asyncio_name);
        /* Another thread may be in the middle of importing it. */
        if (asyncio == NULL || !PyObject_HasAttrString(asyncio, "_get_running_loop")) {
            return 0;
        }
        if ((get_running_loop = PyObject_GetAttrString(asyncio, "_get_running_loop")) == NULL) {
            return -1;
        }
    }
    PyObject *loop = PyObject_CallObject(get_running_loop, NULL);
    int is_running = loop == NULL ? -1 : loop != Py_None;
    Py_XDECREF(loop);
    return is_running;
}

static PyObject *region_enter(PyObject *object, PyObject *Py_UNUSED(ignored)) {
    region *self = (region *)object;
    bool has_turns = PyDict_Size(self->turns) > 0 || PyDict_GetItem(modules, greenlet_name) != NULL;
    int takes_turns = has_turns ? 1 : is_loop_running();
    if (takes_turns != 0) {
        return takes_turns < 0 ? NULL : PyObject_CallMethod(object, "_enter_in_turn", NULL);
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
    asyncio_name = modules == NULL ? NULL : PyUnicode_InternFromString("_asyncio");
    greenlet_name = asyncio_name == NULL ? NULL : PyUnicode_InternFromString("greenlet");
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
