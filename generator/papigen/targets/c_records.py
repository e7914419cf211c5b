"""The statements that copy one field of a PAPI struct into its record."""

from papigen.interface import Kind
from papigen.naming import snake_case
from papigen.records import FieldCopy
from papigen.targets.c_syntax import block, c_type, declare


def copy_field(copy: FieldCopy) -> list[str]:
    """Fills the field of `to` from that of `from`, with any new memory as a part of `root`."""
    source, name = f"from->{copy.source.name}", copy.target.name
    if not copy.target.type.is_list:
        return [_copy_value(copy, f"to->{name}", source)]

    most = f"COUNT_OF({source})" if copy.source.type.dimensions else f"{source} ? SIZE_MAX : 0"
    size = f"used(from->{copy.length}, {most})" if copy.length else most
    each = [_copy_value(copy, f"items[to->{name}_count++]", f"{source}[i]")]
    if condition := _is_used(copy, f"{source}[i]"):
        each = block(f"if ({condition})", each)
    items = declare(c_type(copy.target.type), "*items")
    return block(
        "",
        [
            f"size_t count = {size};",
            f"{items} = pg_result_part(root, count, sizeof *items);",
            *block("for (size_t i = 0; items != NULL && i < count; i++)", each),
            f"to->{name} = items;",
        ],
    )


def blank_field(copy: FieldCopy) -> list[str]:
    """What a field needs where the struct lacks it. All else is right as zero."""
    is_text = copy.target.type.kind is Kind.TEXT and not copy.target.type.is_list
    return [f'to->{copy.target.name} = "";'] if is_text else []


def _is_used(copy: FieldCopy, item: str) -> str:
    if copy.used_if:
        return f"{item}.{copy.used_if} != 0"
    if copy.length or copy.target.type.kind is not Kind.TEXT:
        return ""
    return f"{item} != NULL" if copy.item.pointers else f"{item}[0] != '\\0'"


def _copy_value(copy: FieldCopy, target: str, source: str) -> str:
    value = copy.target.type
    if value.kind is Kind.RECORD:
        return f"pg_copy_{snake_case(value.name)}(root, &{target}, &{source});"
    if value.kind is Kind.TEXT:
        start = source if copy.item.pointers or copy.item.dimensions else f"&{source}"
        most = "SIZE_MAX" if copy.item.pointers else f"sizeof {source}"
        return f"{target} = pg_result_text(root, {start}, {most});"
    casts = {Kind.ADDRESS: "(uintptr_t)", Kind.EVENT_CODE: "(int)", Kind.GROUP: "(int)"}
    suffix = " != 0" if value.kind is Kind.BOOL else ""
    return f"{target} = {casts.get(value.kind, '')}{source}{suffix};"
