/* The extension module. Importing it does not load PAPI. */
#include "extension.h"

static PyObject *read_constant(PyObject *Py_UNUSED(module), PyObject *argument) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    size_t index = PyLong_AsSize_t(argument);
    if (index >= count) {
        PyErr_SetString(PyExc_IndexError, "no constant has that index");
        return NULL;
    }
    const papigen_constant *constant = &constants[index];
    if (!constant->defined) {
        return py_none();
    }
    return Py_BuildValue("sLN", constant->name, (long long)constant->value,
                         py_from(&py_text, (const void *)&constant->doc));
}

static PyMethodDef support_functions[] = {
    {"read_constant", read_constant, METH_O,
     "read_constant($module, index, /)\n--\n\n"
     "Gives a constant's C name, value and doc, or None if the built-for PAPI lacks it."},
    {"idiom", py_idiom, METH_O,
     "idiom($module, python_class, /)\n--\n\n"
     "Decorates a subclass of a handle type, so that its inherited methods lose no speed."},
    {"hold_free_memory", py_hold_free_memory, METH_O,
     "hold_free_memory($module, largest_small, /)\n--\n\n"
     "Takes malloc's free blocks, and pymalloc's up to that size. Gives an object that holds them "
     "while it lives, and the bytes taken from pymalloc."},
    {"has_glibc_malloc", py_has_glibc_malloc, METH_NOARGS,
     "has_glibc_malloc($module, /)\n--\n\n"
     "Tells whether hold_free_memory can take malloc's free blocks."},
    {"is_plain_code", py_is_plain_code, METH_O,
     "is_plain_code($module, code, /)\n--\n\n"
     "Tells whether the code's `with` blocks are sure to end before it is suspended or returns."},
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "papi._papi",
    .m_doc = "The native part of the papi package.",
    .m_size = -1,
    .m_methods = py_functions,
};

/* Before Python 3.9, PyMODINIT_FUNC does not overrule -fvisibility=hidden. */
__attribute__((visibility("default"))) PyMODINIT_FUNC PyInit__papi(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module == NULL || PyModule_AddFunctions(module, support_functions) != 0 ||
        !py_add_handle_types(module) || !py_add_region_type(module)) {
        Py_XDECREF(module);
        return NULL;
    }
#ifdef Py_GIL_DISABLED
    /* Otherwise importing it would turn the GIL on, and change the program that is measured. */
    PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
