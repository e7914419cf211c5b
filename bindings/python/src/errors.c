/* Failures as Python exceptions. */
#include "extension.h"

PyObject *py_exception(const papigen_error *error) {
    const char *texts[] = {error->message, error->name,  error->call,
                           error->event,   error->cause, error->cure};
    PyObject *build = py_import("papi._errors", "from_core");
    PyObject *details = py_from_list(&py_text, (const void *)texts, sizeof texts / sizeof texts[0]);
    PyObject *exception =
        details == NULL ? NULL : PyObject_CallFunction(build, "iO", error->code, details);
    Py_XDECREF(details);
    Py_XDECREF(build);
    return exception;
}

PyObject *py_raise(const papigen_error *error) {
    PyObject *exception = py_exception(error);
    if (exception != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        Py_DECREF(exception);
    }
    return NULL;
}

bool py_wrong_type(const py_call *call, const char *parameter, const char *expected,
                   PyObject *object) {
    PyObject *actual = PyObject_GetAttrString((PyObject *)Py_TYPE(object), "__name__");
    if (actual != NULL) {
        PyErr_Format(PyExc_TypeError, "%s(): %s must be %s, not %S", call->name, parameter,
                     expected, actual);
        Py_DECREF(actual);
    }
    return false;
}

/* The core cannot refuse this itself, because it would see only the text before the NUL. */
bool py_refuse_nul(const py_call *call, const char *parameter) {
    papigen_error error = {.code = PAPI_EINVAL, .name = "PAPI_EINVAL", .cure = "Remove it."};
    PyOS_snprintf(error.call, sizeof error.call, "%s", call->name);
    PyOS_snprintf(error.cause, sizeof error.cause, "the argument '%s' holds a NUL character",
                  parameter);
    PyOS_snprintf(error.message, sizeof error.message, "%s failed: %s. %s [%s]", error.call,
                  error.cause, error.cure, error.name);
    py_raise(&error);
    return false;
}
