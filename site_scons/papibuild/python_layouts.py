"""Checks the sampler's table of CPython's offsets against a release's real headers."""

import tempfile
from pathlib import Path

from papibuild.commands import compiler, output

# For each field: its member of the table for debuggers, and where it lay until 3.12.
_FIELDS = {
    "RUNTIME_INTERPRETERS": (
        "runtime_state.interpreters_head",
        "_PyRuntimeState, interpreters.head",
    ),
    "INTERPRETER_NEXT": ("interpreter_state.next", "PyInterpreterState, next"),
    "INTERPRETER_THREADS": ("interpreter_state.threads_head", "PyInterpreterState, threads.head"),
    "THREAD_NEXT": ("thread_state.next", "PyThreadState, next"),
    "THREAD_ID": ("thread_state.native_thread_id", "PyThreadState, native_thread_id"),
    "THREAD_FRAME": ("thread_state.current_frame", "PyThreadState, cframe"),
    "FRAME_CALLER": ("interpreter_frame.previous", "_PyInterpreterFrame, previous"),
    "FRAME_CODE": ("interpreter_frame.executable", "_PyInterpreterFrame, f_code"),
    "FRAME_INSTRUCTION": ("interpreter_frame.instr_ptr", "_PyInterpreterFrame, prev_instr"),
    "FRAME_OWNER": ("interpreter_frame.owner", "_PyInterpreterFrame, owner"),
    "OBJECT_TYPE": ("pyobject.ob_type", "PyObject, ob_type"),
    "CODE_FILE": ("code_object.filename", "PyCodeObject, co_filename"),
    "CODE_NAME": ("code_object.qualname", "PyCodeObject, co_qualname"),
    "CODE_LINES": ("code_object.linetable", "PyCodeObject, co_linetable"),
    "CODE_FIRST_LINE": ("code_object.firstlineno", "PyCodeObject, co_firstlineno"),
    "CODE_INSTRUCTIONS": ("code_object.co_code_adaptive", "PyCodeObject, co_code_adaptive"),
    "BYTES_SIZE": ("bytes_object.ob_size", "PyVarObject, ob_size"),
    "BYTES_DATA": ("bytes_object.ob_sval", "PyBytesObject, ob_sval"),
    "STRING_STATE": ("unicode_object.state", "PyASCIIObject, state"),
    "STRING_LENGTH": ("unicode_object.length", "PyASCIIObject, length"),
}

# The sampler is given a table in which each entry holds its own place.
_PROGRAM = """\
#define Py_BUILD_CORE
#include <Python.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#define FIRST_OWNER_IN_C FRAME_OWNED_BY_INTERPRETER
#elif PY_MINOR_VERSION >= 12
#define FIRST_OWNER_IN_C FRAME_OWNED_BY_CSTACK
#else
#define FIRST_OWNER_IN_C (FRAME_OWNED_BY_FRAME_OBJECT + 1)
#endif
#include "sampler/python_objects.h"

#define EXPECT(what, ours, real) if ((long)(ours) != (long)(real)) { \\
    printf("%s is %ld, and should be %ld\\n", what, (long)(ours), (long)(real)); wrong++; }
#define FIELD(name, real) EXPECT(#name, layout.offsets[PG_##name], real) checked++;
#define ENTRY(member) offsetof(_Py_DebugOffsets, member)
#if PY_MINOR_VERSION >= 13
#define EITHER(member, type, field) ENTRY(member)
#else
#define EITHER(member, type, field) offsetof(type, field)
#endif

int main(void) {
    int wrong = 0, checked = 0;
    uint64_t table[256];
    for (size_t i = 0; i < 256; i++) table[i] = 8 * i;
    memcpy(table, "xdebugpy", 8);
    pg_python_layout layout;
    if (!pg_python_layout_of(&layout, PY_MINOR_VERSION, getpid(), (uintptr_t)table)) {
        return puts("the sampler does not know Python " PY_VERSION), 1;
    }
    FIELDS
#if PY_MINOR_VERSION >= 14
    FIELD(FRAME_COPY, ENTRY(interpreter_frame.tlbc_index))
    FIELD(CODE_COPIES, ENTRY(code_object.co_tlbc))
#ifdef Py_GIL_DISABLED
    EXPECT("the place of the first copy", 8, offsetof(_PyCodeArray, entries))
#endif
#else
    FIELD(FRAME_COPY, 0)
    FIELD(CODE_COPIES, 0)
#endif
#if PY_MINOR_VERSION >= 13
    FIELD(STRING_ASCII_DATA, ENTRY(unicode_object.asciiobject_size))
    EXPECT("frame_in_record", layout.frame_in_record, -1)
#else
    FIELD(STRING_ASCII_DATA, sizeof(PyASCIIObject))
    EXPECT("frame_in_record", layout.frame_in_record, offsetof(_PyCFrame, current_frame))
#endif
    EXPECT("the number of fields", PG_PYTHON_FIELDS, checked)
    EXPECT("the first owner in C", PG_FIRST_OWNER_IN_C, FIRST_OWNER_IN_C)
    EXPECT("wide_data_gap", layout.wide_data_gap,
           sizeof(PyCompactUnicodeObject) - sizeof(PyASCIIObject))

    /* A string's state is made of bit fields, so the sampler reads one as the compiler lays it. */
    static struct { PyCompactUnicodeObject head; Py_UCS2 letters[2]; } string = {
        {._base = {.length = 1, .state = {.interned = 1, .kind = 2, .compact = 1}}}, {0x3c0}};
    layout.offsets[PG_STRING_STATE] = offsetof(PyASCIIObject, state);
    layout.offsets[PG_STRING_LENGTH] = offsetof(PyASCIIObject, length);
    layout.offsets[PG_STRING_ASCII_DATA] = sizeof(PyASCIIObject);
    pg_glimpse glimpse = {.address = (uintptr_t)&string};
    char text[PG_PYTHON_TEXT_SIZE];
    EXPECT("whether a string is read", pg_python_text((pg_python_object){getpid(), &layout,
           &glimpse}, text) && strcmp(text, "\\xcf\\x80") == 0, true)
    if (!wrong) printf("%d fields are as in the headers of " PY_VERSION "\\n", checked);
    return wrong > 0;
}
"""


def check(tree: Path, headers: Path) -> str:
    """`headers` is the folder of Python.h."""
    fields = (f"FIELD({name}, EITHER({new}, {old}))" for name, (new, old) in _FIELDS.items())
    core = tree / "c_core"
    parts = [core / f"sampler/{name}.c" for name in ["python_layout", "python_objects", "memory"]]
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "layouts.c"), Path(folder, "layouts")
        source.write_text(_PROGRAM.replace("    FIELDS\n", "\n".join([*fields, ""])))
        includes = [f"-I{path}" for path in [core, headers, headers / "internal/mimalloc"]]
        output([*compiler(), *includes, source, *parts, "-o", program])
        return output([program]).strip()
