"""What shim.c.j2 needs to know about each parameter of a function of libpapi."""

from dataclasses import dataclass

from papigen.calls import Call, Slot
from papigen.interface import Argument, Kind, Passing
from papigen.naming import snake_case

# Integer parameters that cannot hold every value of the type that the caller passes.
_NARROW = ("char", "signed char", "unsigned char", "short", "unsigned short")


@dataclass(frozen=True)
class SlotView:
    """A parameter. Its role is "length", "look_up", or else how the argument is passed."""

    role: str
    argument: Argument
    # libpapi's type for the value, or for one item.
    item: str
    passed: str
    # For a length, the caller's value for it. For an array, its capacity.
    size: str = ""
    # For an array that comes out, how much of it libpapi filled. For one that goes in, the length
    # that it must have, unless it gives the length itself.
    length: str = ""
    # For a length: the list that gives it, and whether libpapi replaces it with a used length.
    length_of: str = ""
    reports_use: bool = False

    @property
    def name(self) -> str:
        """The argument's name."""
        return self.argument.name

    @property
    def kind(self) -> str:
        """The argument's kind, as the overlay spells it."""
        return self.argument.type.kind.value

    @property
    def is_narrow(self) -> bool:
        """Whether libpapi's type cannot hold every value that the caller can pass."""
        return self.item in _NARROW

    @property
    def copier(self) -> str:
        """The function that fills its record."""
        return f"pg_copy_{snake_case(self.argument.type.name)}"

    @property
    def allocations(self) -> list[tuple[str, str]]:
        """The item type and the name of each block of memory that it needs."""
        raw, new = (self.item, f"raw_{self.name}"), (self.argument.type.c_type, f"new_{self.name}")
        return {
            "list": [raw],
            "out_text": [raw],
            "out_list": [raw, new],
            "out_record": [new],
            "returned_text": [("char", "new_result")],
            "returned_record": [new],
        }.get(self.role, [])


def view_slots(call: Call) -> tuple[list[SlotView], list[str]]:
    """The parameters and any result, in the order of their statements, and what libpapi gets."""
    views = [_view(slot, call) for slot in call.slots]
    # Lengths come first, because the arrays are allocated by them.
    ordered = sorted(views, key=lambda view: view.role != "length")
    if call.result:
        result = Argument("result", call.result, is_out=True)
        ordered.append(SlotView(result.passing.replace("out", "returned"), result, "", ""))
    return ordered, [view.passed for view in views]


def _view(slot: Slot, call: Call) -> SlotView:
    argument, item, raw = slot.argument, slot.item.base, f"raw_{slot.argument.name}"
    if arrays := [each for each in call.slots if each.length == argument.name]:
        return SlotView(
            "length",
            argument,
            item,
            passed=f"&{raw}" if slot.by_address else raw,
            size=f"{slot.length_of}_count" if slot.length_of else argument.name,
            length_of=slot.length_of,
            reports_use=slot.by_address and any(each.argument.is_out for each in arrays),
        )
    if slot.length:
        return _view_array(slot, call)
    if argument.is_out:
        return SlotView(argument.passing, argument, item, f"&{raw}")
    if argument.type.kind in (Kind.EVENT, Kind.HANDLE):
        return SlotView("look_up", argument, item, raw)
    # Some merged release may lack a text's const.
    cast = "(char *)" if argument.passing is Passing.TEXT else ""
    return SlotView(argument.passing, argument, item, cast + argument.name)


def _view_array(slot: Slot, call: Call) -> SlotView:
    argument = slot.argument
    sizer = next((each for each in call.slots if each.argument.name == slot.length), None)
    size = length = f"size_{slot.length}" if sizer else slot.length
    if sizer and argument.is_out and sizer.by_address:
        length = f"(size_t)raw_{slot.length}"
    elif sizer and not argument.is_out:
        length = "" if sizer.length_of == argument.name else f"{sizer.length_of}_count"
    return SlotView(
        argument.passing, argument, slot.item.base, f"raw_{argument.name}", size, length
    )
