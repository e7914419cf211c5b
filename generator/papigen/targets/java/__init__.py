"""The generated part of the Java binding: classes of the package papi, and their JNI glue."""

from collections.abc import Iterator

from papigen.interface import Handle, Interface, Operation
from papigen.naming import snake_case
from papigen.render import Options, render_template
from papigen.targets.c_syntax import declare
from papigen.targets.java import classes, glue
from papigen.targets.java.classes import Context
from papigen.targets.java.methods import methods_of
from papigen.targets.java.syntax import (
    hand_written_classes,
    imports,
    javadoc,
    listed,
    method_name,
    summary,
)
from papigen.targets.java.values import Values

_FOLDER = "bindings/java/generated"
_ARTIFACTS = {
    "papi": "Hardware and software performance counters for Java, through PAPI.",
    "papi-jmh": "A JMH profiler that gives performance counters for each operation.",
}


def render(interface: Interface, options: Options) -> dict[str, str]:
    """The files, by their path in the tree."""
    natives = [glue.glue(operation) for operation in interface.operations]
    files = {
        f"{_FOLDER}/papi/{context['name']}.java": render_template(
            f"java/{template}.java.j2", **context
        )
        for template, context in _classes(Values(interface), natives)
    }
    files[f"{_FOLDER}/jni_glue.c"] = render_template(
        "java/jni_glue.c.j2",
        fixed=[member for member in interface.constants if member.fixed_value is not None],
        packers=glue.packers(interface),
        natives=natives,
        declare=declare,
        snake_case=snake_case,
        rows=[glue.table_row(native) for native in natives],
    )
    for name, description in _ARTIFACTS.items():
        pom = {"name": name, "description": description, "version": options.version}
        files[f"{_FOLDER}/{name}.pom"] = render_template("java/papi.pom.j2", **pom)
    return files


def public_name(operation: Operation) -> str:
    """What Java's users call the operation."""
    return f"{operation.receiver or 'Papi'}.{method_name(operation.name)}"


def _classes(values: Values, natives: list[glue.Glue]) -> Iterator[tuple[str, Context]]:
    """Each class's template and context."""
    interface = values.interface
    yield "Native", {"name": "Native", "natives": natives}
    yield "Papi", {"name": "Papi", **_methods(values, "", ("Collection", "List"))}
    yield "Constants", {"name": "Constants", **classes.constants(interface)}
    for group in interface.groups:
        template = group.name if group.name in ("Event", "Errno") else "enum"
        yield template, classes.enum(values, group)
    for member in interface.group("Errno").members:
        if not member.alias_of:
            yield "exception", classes.exception(member)
    results = [classes.result_record(each) for each in interface.operations if each.outputs[1:]]
    for record in (*interface.records, *results):
        yield "record", classes.record(values, record)
    for handle in interface.handles:
        yield from _handle_classes(values, handle)


def _handle_classes(values: Values, handle: Handle) -> Iterator[tuple[str, Context]]:
    """A handle's calls, and the public class over them unless that is written by hand."""
    close = values.interface.method(handle.name, handle.close)
    yield (
        "calls",
        {
            "name": f"{handle.name}Calls",
            "handle": handle.name,
            "close": close,
            "close_method": method_name(close.name),
            **_methods(values, handle.name, ()),
        },
    )
    if handle.name not in hand_written_classes():
        yield "handle", {"name": handle.name, "javadoc": javadoc(summary(handle.doc, ""), indent=0)}


def _methods(values: Values, handle: str, template_uses: tuple[str, ...]) -> Context:
    methods = methods_of(values, handle)
    used = [name for method in methods for name in method.imports]
    return {"methods": methods, "imports": imports([*used, *template_uses]), "listed": listed}
