"""What an adapter converts, shares and refuses, for releases that differ in each way."""

from dataclasses import replace

import pytest

from papigen import sources
from papigen.adapters import plan_adapters
from papigen.bind import bind
from papigen.model import CType, Field
from papigen.overlay import load_overlay


@pytest.fixture(scope="module")
def newest():
    return sources.load("7.2").model


def plan_for(model, **changes):
    """The plan of a tree for the model, which also knows a changed release 9.9."""
    overlay = load_overlay([])
    return plan_adapters(
        bind(model, overlay), overlay, [replace(model, releases=("9.9",), **changes)]
    )


def changed(declarations, name, **changes):
    return tuple(replace(each, **changes) if each.name == name else each for each in declarations)


def with_field(model, struct, field):
    [fields] = (each.fields for each in model.structs if each.name == struct)
    others = [each for each in fields if each.name != field.name]
    return changed(model.structs, struct, fields=(field, *others))


def names(declarations):
    return {each.name for each in declarations}


def test_every_known_release_has_an_adapter():
    for arguments in (["6.0"], ["7.2"], ["6.0", "7.0", "7.1", "7.2"]):
        resolved, overlay = sources.resolve(arguments), load_overlay([])
        plan = plan_adapters(bind(resolved.model, overlay), overlay, resolved.known)
        assert {"6.0", "7.0", "7.1", "7.2"} <= {adapter.release for adapter in plan.adapters}
        assert (plan.notes, plan.oldest_header) == ([], arguments[0])


def test_a_change_deep_in_a_struct_has_it_converted(newest):
    assert "PAPI_hw_info_t" in names(plan_for(newest).adapters[0].shared)
    structs = with_field(newest, "PAPI_mh_cache_info_t", Field(name="new", type=CType("int")))
    [adapter] = plan_for(newest, structs=structs).adapters
    assert {"PAPI_hw_info_t", "PAPI_mh_cache_info_t"} <= names(adapter.converted)
    assert "PAPI_get_hardware_info" in names(each.function for each in adapter.wrappers)


@pytest.mark.parametrize(
    ("field", "reason"),
    [
        (Field(name="peak", type=CType("int")), "PAPI_dmem_info_t.peak has another type"),
        (Field(name="new", type=CType("sigset_t")), "the size of PAPI_dmem_info_t.new is unknown"),
    ],
)
def test_a_struct_that_cannot_be_read_leaves_no_adapter(newest, field, reason):
    plan = plan_for(newest, structs=with_field(newest, "PAPI_dmem_info_t", field))
    assert not plan.adapters
    assert reason in plan.notes[0]


def test_a_changed_prototype_leaves_no_adapter(newest):
    plan = plan_for(newest, functions=changed(newest.functions, "PAPI_start", parameters=()))
    assert not plan.adapters
    assert "PAPI_start has other types" in plan.notes[0]


def test_a_moved_constant_is_named_unless_it_is_translated(newest):
    def notes(name):
        return plan_for(newest, constants=changed(newest.constants, name, value=99)).notes

    assert notes("PAPI_NTV_ENUM_UMASKS") == []
    assert "PAPI_DOM_KERNEL has another value" in notes("PAPI_DOM_KERNEL")[0]
