"""Plans the adapters, which let one build run on each known release.

The core is compiled for one header, or for the stand-in. An adapter puts a wrapper before each
function of its release that uses a changed struct or a moved constant. All other structs are shared
with libpapi as they are, so the adapter has the compiler compare them with the build's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from papigen.bind import Binding
from papigen.interface import Kind, Member
from papigen.layouts import Layouts
from papigen.merge import field_shape, function_shape
from papigen.model import CType, Function, Model, Struct
from papigen.overlay import Overlay

# Besides the groups' members, these cross into libpapi. Limits and versions do not.
_PLAIN_THAT_CROSS = ("PAPI_OK", "PAPI_NULL", "PAPI_PRESET_MASK", "PAPI_NATIVE_MASK")


@dataclass(frozen=True)
class Wrapper:
    """A function that an adapter stands before. Parameters go by their index."""

    function: Function
    # The group of each parameter to translate, and the struct that each of the others fills.
    groups: Mapping[int, str]
    filled: Mapping[int, str]
    # The struct that it returns a pointer to, if that is converted.
    returned: str


@dataclass(frozen=True)
class Adapter:
    """What one release needs."""

    release: str
    layouts: Layouts
    values: Mapping[str, int]
    converted: Sequence[Struct]
    shared: Sequence[Struct]
    wrappers: Sequence[Wrapper]
    # Functions of an overlay that carry a moved constant in a way that no wrapper translates.
    withheld: Sequence[str]


@dataclass(frozen=True)
class Adapters:
    """The adapters, oldest first, and what they have in common."""

    adapters: Sequence[Adapter]
    # Each constant that crosses, with its rule: "same", "by_name" or "bit".
    constants: Sequence[tuple[Member, str]]
    # The group of the bits in each "struct.field" that holds some.
    bit_fields: Mapping[str, str]
    # The oldest release whose header has all that the tree needs.
    oldest_header: str
    notes: Sequence[str]


def plan_adapters(binding: Binding, overlay: Overlay, known: Sequence[Model]) -> Adapters:
    """An adapter for each of the releases, or a note that says why it can have none."""
    planner = _Planner(binding, overlay, known)
    constants = list(planner.constants())
    adapters, notes = [], []
    for model in known:
        adapter = planner.plan(model)
        obstacle = next(planner.obstacles(model, adapter), "")
        if not obstacle:
            adapters.append(adapter)
        if reason := obstacle or next(_moved(constants, adapter), ""):
            notes.append(f"PAPI {adapter.release} needs a build with its own header: {reason}")
    needed = set(_names(binding.model))
    suitable = (model for model in known if needed <= set(_names(model)))
    oldest = next(suitable, binding.model).releases[0]
    return Adapters(adapters, constants, planner.bit_fields, oldest, notes)


def _names(model: Model) -> Iterator[str]:
    """What the model declares with no guard."""
    yield from (each.name for each in (*model.constants, *model.functions) if not each.guard)
    for struct in model.structs:
        yield from (
            f"{struct.name}.{it.name}" for it in struct.fields if not it.guard + struct.guard
        )


def _moved(constants: Sequence[tuple[Member, str]], adapter: Adapter) -> Iterator[str]:
    for member, rule in constants:
        ours = member.newest_value
        if rule == "same" and adapter.values.get(member.c_name, ours) != ours:
            yield f"{member.c_name} has another value there, and is not translated"


class _Planner:
    def __init__(self, binding: Binding, overlay: Overlay, known: Sequence[Model]) -> None:
        self._interface = binding.interface
        self._ours = Layouts(binding.model)
        self._functions = {function.name: function for function in binding.model.functions}
        self._translations = overlay.sections["translations"]
        self.bit_fields = {
            place: group
            for group, entry in self._translations.items()
            for place in entry.texts("fields")
        }
        self._groups: dict[str, dict[int, str]] = {}
        for group, entry in self._translations.items():
            for name, _, number in (place.partition(":") for place in entry.texts("parameters")):
                self._groups.setdefault(name, {})[int(number) - 1] = group
        self._withheld: set[str] = set()
        self._add_overlay_calls(binding)
        self._theirs = {model.releases[0]: Layouts(model) for model in known}
        self._changing = {
            copy.struct.name for copy in binding.copies if self._changes(copy.struct.name)
        }

    def _add_overlay_calls(self, binding: Binding) -> None:
        for _, call in binding.calls:
            name = call.function.name
            for index, argument in enumerate(slot.argument for slot in call.slots):
                if argument.type.kind is Kind.GROUP and argument.type.name in self._translations:
                    if argument.is_out or argument.has_length or call.function.returns != _INT:
                        self._withheld.add(name)
                    else:
                        self._groups.setdefault(name, {})[index] = argument.type.name

    def _changes(self, name: str) -> bool:
        parts = self._ours.within([name])
        has_bits = any(f"{it.name}.{f.name}" in self.bit_fields for it in parts for f in it.fields)
        shape = self._ours.shape(name)
        differs = any(layouts.shape(name) not in (None, shape) for layouts in self._theirs.values())
        return (has_bits or differs) and not any(part.is_union for part in parts)

    def constants(self) -> Iterator[tuple[Member, str]]:
        for group in self._interface.groups:
            entry = self._translations.get(group.name)
            for member in group.members:
                is_bit = (
                    entry and entry.has("bits") and member.c_name.startswith(entry.text("bits"))
                )
                yield member, "bit" if is_bit else "by_name" if entry else "same"
        plain = self._interface.plain_constants
        yield from ((member, "same") for member in plain if member.c_name in _PLAIN_THAT_CROSS)

    def plan(self, model: Model) -> Adapter:
        layouts = self._theirs[model.releases[0]]
        wrappers = []
        converted: set[str] = set()
        shared: set[str] = set()
        names = [each.name for each in model.functions if each.name in self._functions]
        for function in (self._functions[name] for name in names if name not in self._withheld):
            filled = {}
            for index, parameter in enumerate(function.parameters):
                is_result = function.returns == _INT and not parameter.type.const
                if is_result and self._converts(parameter.type):
                    filled[index] = parameter.type.base
                else:
                    shared.add(parameter.type.base)
            returned = function.returns.base if self._converts(function.returns) else ""
            (converted if returned else shared).add(function.returns.base)
            converted.update(filled.values())
            groups = self._groups.get(function.name, {})
            if groups or filled or returned:
                wrappers.append(Wrapper(function, groups, filled, returned))
        while more := set(layouts.pointed_to(layouts.within(converted | shared))) - shared:
            shared |= more
        return Adapter(
            release=model.releases[0],
            layouts=layouts,
            values={constant.name: constant.value for constant in model.constants},
            converted=layouts.within(converted),
            shared=layouts.within(shared),
            wrappers=wrappers,
            withheld=[name for name in names if name in self._withheld],
        )

    def _converts(self, c_type: CType) -> bool:
        return c_type.pointers == 1 and c_type.base in self._changing

    def obstacles(self, model: Model, adapter: Adapter) -> Iterator[str]:
        for function in model.functions:
            ours = self._functions.get(function.name, function)
            if function_shape(ours) != function_shape(function):
                yield f"{function.name} has other types there"
        for struct in (*adapter.converted, *adapter.shared):
            if struct.name not in self._ours.structs:
                yield f"only it has {struct.name}"
                continue
            fields = {field.name: field for field in self._ours.structs[struct.name].fields}
            for field in struct.fields:
                if not field.type.pointers and not adapter.layouts.knows(field.type.base):
                    yield f"the size of {struct.name}.{field.name} is unknown"
                if field_shape(fields.get(field.name, field)) != field_shape(field):
                    yield f"{struct.name}.{field.name} has another type there"


_INT = CType("int")
