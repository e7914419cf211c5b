"""The Go target: typed constants, records and cgo calls for bindings/go/papi."""

from papigen.interface import Interface, Operation
from papigen.render import Options, render_template
from papigen.targets.go.calls import view_calls
from papigen.targets.go.constants import view_groups, view_plain_constants
from papigen.targets.go.names import function_name
from papigen.targets.go.records import view_handles, view_records
from papigen.targets.go.types import GoTypes

PACKAGE = "bindings/go/papi"


def render(interface: Interface, options: Options) -> dict[str, str]:
    """The generated Go files, by their path in the tree."""
    types = GoTypes(interface)
    return {
        "go.mod": render_template("go/go.mod.j2", module=options.go_module),
        f"{PACKAGE}/constants_gen.go": render_template(
            "go/constants.go.j2",
            groups=view_groups(interface, types),
            plain_constants=view_plain_constants(interface),
        ),
        f"{PACKAGE}/records_gen.go": render_template(
            "go/records.go.j2",
            handles=view_handles(interface, types),
            records=view_records(interface, types),
        ),
        f"{PACKAGE}/calls_gen.go": render_template(
            "go/calls.go.j2", calls=view_calls(interface, types)
        ),
    }


def public_name(operation: Operation) -> str:
    """The operation as a Go program spells it."""
    return f"{operation.receiver or 'papi'}.{function_name(operation)}"
