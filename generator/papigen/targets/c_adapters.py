"""The adapters and each release's structs, as their templates print them."""

from dataclasses import dataclass, replace

from papigen.adapters import Adapter, Adapters, Wrapper
from papigen.layouts import Layouts
from papigen.model import Field, Model, Struct
from papigen.targets.c_syntax import declaration, literal, signature, version_number


@dataclass(frozen=True)
class Variant:
    """A struct as some releases lay it out. It is named after the first of them."""

    name: str
    # The struct in the build's header.
    ours: Struct
    members: list[str]
    # The fields that the build's may have too: ours, and the variant that it holds, or "".
    common: list[tuple[Field, str]]


class _Variants:
    """Gives releases that agree on a struct one declaration of it."""

    def __init__(self, model: Model) -> None:
        self._ours = Layouts(model)
        self.by_shape: dict[object, Variant] = {}

    def of(self, adapter: Adapter, name: str) -> Variant:
        key = name, adapter.layouts.shape(name)
        if key not in self.by_shape:
            self.by_shape[key] = self._new(adapter, adapter.layouts.structs[name])
        return self.by_shape[key]

    def _new(self, adapter: Adapter, struct: Struct) -> Variant:
        ours = self._ours.structs[struct.name]
        our_fields = {field.name: field for field in ours.fields}
        members, common = [], []
        for field in struct.fields:
            held, spelled = "", field.type
            if spelled.pointers:
                spelled = replace(spelled, base="void", pointers=1, const=False)
            elif spelled.base in adapter.layouts.structs:
                held = self.of(adapter, spelled.base).name
                spelled = replace(spelled, base=held)
            elif spelled.base in adapter.layouts.enums:
                spelled = replace(spelled, base="int")
            members.append(declaration(spelled, field.name, field.bits))
            if field.name in our_fields and not field.name.startswith("reserved"):
                common.append((our_fields[field.name], held))
        return Variant(_name(adapter, struct.name), ours, members, common)


def contexts(plan: Adapters, model: Model) -> dict[str, dict[str, object]]:
    """The contexts of layouts.h.j2 and adapters.c.j2."""
    variants = _Variants(model)
    converted: dict[str, Variant] = {}
    shared: dict[str, Variant] = {}
    aliases = {}
    for adapter in plan.adapters:
        for structs, uses in (adapter.converted, converted), (adapter.shared, shared):
            for struct in structs:
                variant = variants.of(adapter, struct.name)
                uses[variant.name] = variant
                aliases[_name(adapter, struct.name)] = variant.name
    return {
        "layouts.h": {"variants": variants.by_shape.values(), "aliases": aliases},
        "adapters.c": {
            "converted": converted.values(),
            "shared": shared.values(),
            "bit_fields": plan.bit_fields,
            "adapters": [_adapter(adapter, variants) for adapter in plan.adapters],
            "constants": [
                (member, rule, [_value(each, member.c_name) for each in plan.adapters])
                for member, rule in plan.constants
            ],
        },
    }


def _name(adapter: Adapter, name: str) -> str:
    return f"pg_{adapter.release.replace('.', '_')}_{name}"


def _value(adapter: Adapter, name: str) -> str:
    return literal(adapter.values[name]) if name in adapter.values else "PG_LACKS"


def _adapter(adapter: Adapter, variants: _Variants) -> dict[str, object]:
    structs = (*adapter.converted, *adapter.shared)
    return {
        "release": adapter.release,
        "prefix": _name(adapter, ""),
        "version": version_number(adapter.release),
        "variants": {struct.name: variants.of(adapter, struct.name).name for struct in structs},
        "shared": [variants.of(adapter, struct.name) for struct in adapter.shared],
        "wrappers": [(each, _signature(adapter, each)) for each in adapter.wrappers],
        "withheld": adapter.withheld,
    }


def _signature(adapter: Adapter, wrapper: Wrapper) -> str:
    function = wrapper.function
    start = f"static {declaration(function.returns, _name(adapter, function.name))}"
    declared = [declaration(it.type, f"p{index}") for index, it in enumerate(function.parameters)]
    return signature(start, declared or ["void"], " {")
