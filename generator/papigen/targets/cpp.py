"""The C++ target: the presets' names, for programs that are built with no papi.h."""

from papigen.interface import Interface
from papigen.render import Options, render_template


def render(interface: Interface, options: Options) -> dict[str, str]:
    """The generated part of bindings/cpp."""
    names = [member.c_name for member in interface.group("Event").members]
    text = render_template("cpp/papiw_presets.h.j2", names=names)
    return {"bindings/cpp/papiw_presets.h": text}
