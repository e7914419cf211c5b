"""The Go target: typed constants, records and cgo calls for bindings/go/papi."""

from papigen.data import data_root
from papigen.interface import Interface, Operation
from papigen.render import Options, render_template
from papigen.targets.go import gopapi
from papigen.targets.go.calls import view_calls
from papigen.targets.go.constants import view_groups, view_plain_constants
from papigen.targets.go.names import function_name
from papigen.targets.go.records import view_handles, view_records
from papigen.targets.go.types import GoTypes

PACKAGE = "bindings/go/papi"


def render(interface: Interface, options: Options) -> dict[str, str]:
    """The generated Go files, by their path in the tree."""
    types = GoTypes(interface)
    constants = {
        "groups": view_groups(interface, types),
        "plain_constants": view_plain_constants(interface),
    }
    records = {"handles": view_handles(interface, types), "records": view_records(interface, types)}
    calls = view_calls(interface, types)
    files = {"go.mod": render_template("go/go.mod.j2", module=options.go_module)}
    for name, context in ("constants", constants), ("records", records):
        for suffix, has_core in ("gen", True), ("stub_gen", False):
            text = render_template(f"go/{name}.go.j2", has_core=has_core, **context)
            files[f"{PACKAGE}/{name}_{suffix}.go"] = text
    files[f"{PACKAGE}/calls_gen.go"] = render_template("go/calls.go.j2", calls=calls)
    files[f"{PACKAGE}/calls_stub_gen.go"] = render_template("go/calls_stub.go.j2", calls=calls)
    files["bindings/go/gopapi/names_gen.go"] = render_template(
        "go/gopapi.go.j2",
        module=options.go_module,
        types=gopapi.TYPES,
        constants=gopapi.constants(interface),
    )
    return files | _core_packages(options.go_module)


def _core_packages(module: str) -> dict[str, str]:
    """A cgo.go for each folder of the core with C files: cgo compiles one folder as one package."""
    core = data_root() / "c_core"
    sources = [*core.glob("*/*.c"), *core.glob("*/generated/*.c")]
    return {
        f"c_core/{folder}/cgo.go": render_template(
            "go/cgo.go.j2",
            package=folder.name,
            core="/".join([".."] * len(folder.parts)),
            module=module,
        )
        for folder in sorted({source.parent.relative_to(core) for source in sources})
    }


def public_name(operation: Operation) -> str:
    """The operation as a Go program spells it."""
    return f"{operation.receiver or 'papi'}.{function_name(operation)}"
