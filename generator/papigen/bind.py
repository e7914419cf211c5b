"""Applies the overlay to the model, and so settles what the bindings offer."""

import textwrap
from dataclasses import dataclass, replace

from papigen.calls import Call, infer_call, plan_call, prototype, suggest_entry
from papigen.groups import group_constants
from papigen.interface import Argument, Handle, Interface, Operation, Unbound
from papigen.model import Function, Model
from papigen.naming import describe, one_line, sentence, snake_case, without_prefix
from papigen.overlay import Entry, Overlay
from papigen.preprocess import PREFIXES
from papigen.records import Records, StructCopy
from papigen.type_map import Types, parse_spec


@dataclass(frozen=True)
class Binding:
    """The interface, and what the C target needs to implement its generated part."""

    model: Model
    interface: Interface
    calls: tuple[tuple[Operation, Call], ...]
    copies: tuple[StructCopy, ...]
    # For the user: what was inferred, and what could not be bound.
    notes: tuple[str, ...]


def bind(model: Model, overlay: Overlay) -> Binding:
    """Binds each function of the model, or keeps the reason why not."""
    types = Types(model, overlay)
    functions = _Functions(model, overlay, types)
    records = Records(model, overlay, types)
    for operation in functions.operations:
        records.require(argument.type for argument in operation.arguments)
    groups, plain_constants = group_constants(model, overlay)
    interface = Interface(
        releases=model.releases,
        groups=groups,
        plain_constants=plain_constants,
        records=tuple(records.records.values()),
        handles=tuple(map(_handle, overlay.sections["handles"].values())),
        operations=tuple(functions.operations),
        unbound=tuple(functions.unbound),
    )
    notes = (*functions.notes, *records.notes)
    return Binding(model, interface, tuple(functions.calls), tuple(records.copies), notes)


def _handle(entry: Entry) -> Handle:
    doc = one_line(entry.text("doc"))
    close, sizer = entry.text("close"), entry.text("sizer")
    return Handle(entry.name, entry.text("c_name"), doc, close, sizer, entry.flag("attaches"))


class _Functions:
    """Sorts the functions into the core's, the shim's and the unbound."""

    def __init__(self, model: Model, overlay: Overlay, types: Types) -> None:
        self.operations: list[Operation] = []
        self.calls: list[tuple[Operation, Call]] = []
        self.unbound: list[Unbound] = []
        self.notes: list[str] = []
        self._types = types
        self._releases = model.releases
        self._constants = {constant.name for constant in model.constants}
        self._taken: set[object] = {"papigen_free", "papigen_constants", "papigen_error"}
        # In C, a function cannot have the name of a type.
        self._taken |= {f"papigen_{snake_case(name)}" for name in types.record_names}
        self._taken |= {entry.text("c_name") for entry in overlay.sections["handles"].values()}

        declared = {function.name: function for function in model.functions}
        core, entries = overlay.sections["core"], overlay.sections["functions"]
        for name, entry in core.items():
            self._add_core(entry, declared.get(name))
        for name, entry in entries.items():
            if name in core:
                raise entry.error("papigen's core implements this function", "Remove the entry.")
            if entry.is_users and not name.startswith(PREFIXES):
                self.notes.append(
                    f"the overlay describes {name}, which is not bound: papigen reads only the "
                    f"functions named {'* or '.join(PREFIXES)}*"
                )
            elif entry.is_users and name not in declared:
                self.notes.append(f"the overlay describes {name}, which this header lacks")
        for function in model.functions:
            if function.name in entries:
                self._add_described(function, entries[function.name])
            elif function.name not in core:
                self._add_inferred(function)

    def _add_core(self, entry: Entry, function: Function | None) -> None:
        arguments = []
        for spec in (parse_spec(text, entry) for text in entry.texts("params")):
            item = self._types.named(spec.type, entry, "params")
            is_list = spec.length is not None
            arguments.append(Argument(spec.name, replace(item, is_list=is_list), spec.is_out))
        doc = entry.text("doc")
        doc = describe(doc, function, self._releases) if function else one_line(doc)
        self._add_entry(_operation(entry.name, doc, tuple(arguments)), entry)

    def _add_described(self, function: Function, entry: Entry) -> None:
        if entry.has("withheld"):
            reason, instead = one_line(entry.text("withheld")), one_line(entry.text("instead"))
            self.unbound.append(Unbound(function.name, reason, instead, is_withheld=True))
            return
        call = plan_call(function, entry, self._types, self._constants)
        operation = self._add_entry(self._shim_operation(call, entry.text("doc")), entry)
        self.calls.append((operation, call))

    def _add_inferred(self, function: Function) -> None:
        call = infer_call(function, self._types)
        if call is None:
            self._skip(function, "The header does not say how its pointers are used.")
        elif not self._claim(operation := self._shim_operation(call, "")):
            self._skip(function, "Its name is taken, so its entry needs a `name`.")
        else:
            self.calls.append((operation, call))
            self.notes.append(f"inferred, with no overlay entry: {prototype(function)}")

    def _shim_operation(self, call: Call, doc: str) -> Operation:
        function = call.function
        described = describe(doc, function, self._releases)
        if not doc and not function.comment:
            described = f"Calls {function.name}. {sentence(described)}".strip()
        return _operation(function.name, sentence(described), call.arguments)

    def _add_entry(self, operation: Operation, entry: Entry) -> Operation:
        name = snake_case(entry.identifier("name", operation.name))
        is_renamed_shim = entry.has("name") and bool(operation.papi_name)
        operation = replace(
            operation,
            name=name,
            c_name=f"papigen_{name}" if is_renamed_shim else operation.c_name,
            is_private=entry.flag("wrapped") or entry.flag("internal"),
            is_internal=entry.flag("internal"),
            is_hot=entry.flag("hot"),
            cannot_fail=entry.flag("cannot_fail"),
            is_enumeration=entry.flag("enumeration"),
            binds_thread=entry.text("binds_thread"),
            frees_thread=entry.text("frees_thread"),
            for_caller=entry.text("for_caller"),
            without_core=entry.text("without_core"),
            superseded_by=entry.text("superseded_by"),
        )
        if not self._claim(operation):
            raise entry.error(f"the name {name} is taken", 'Give it another: name = "...".')
        return operation

    def _claim(self, operation: Operation) -> bool:
        """Adds the operation, unless another has its name in C or in a language."""
        names = {operation.c_name, (operation.receiver, operation.name.replace("_", ""))}
        if names & self._taken:
            return False
        self._taken |= names
        self.operations.append(operation)
        return True

    def _skip(self, function: Function, reason: str) -> None:
        instead = "Describe it in an overlay."
        self.unbound.append(Unbound(function.name, reason, instead, is_withheld=False))
        self.notes.append(
            f"not bound: {prototype(function)}\n  {reason} Check this entry, and give it in a file "
            f"with --overlay:\n{textwrap.indent(suggest_entry(function), '    ')}"
        )


def _operation(key: str, doc: str, arguments: tuple[Argument, ...]) -> Operation:
    name = snake_case(without_prefix(key))
    return Operation(
        name=name,
        c_name=f"papigen_{name}",
        papi_name=key if key.startswith("PAPI") else "",
        doc=doc,
        arguments=arguments,
    )
