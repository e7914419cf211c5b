"""The generated part of the Python package: the extension's glue, the records and the stubs."""

from papigen.interface import Interface, Operation
from papigen.render import Options, render_template
from papigen.targets.python import glue, package
from papigen.targets.python.functions import function_name

_FILES = {
    "src/glue.c": glue.context,
    "papi/_papi.pyi": package.extension_stub,
    "papi/__init__.pyi": package.package_stub,
    "papi/_records.py": package.records,
    "papi/_names.py": package.names,
    "papi/_constant_names.py": package.constant_names,
}


def render(interface: Interface, options: Options) -> dict[str, str]:
    """The files, by their path in the tree."""
    return {
        f"bindings/python/{path}": render_template(
            f"python/{path.split('/')[-1]}.j2", version=options.version, **context(interface)
        )
        for path, context in _FILES.items()
    }


def public_name(operation: Operation) -> str:
    """What Python programs call the operation."""
    return f"{operation.receiver or 'papi'}.{function_name(operation)}"
