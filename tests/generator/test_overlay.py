"""The overlay binds what it describes, and a bad one is refused with its file and line."""

from dataclasses import replace

import pytest

from papigen import sources
from papigen.bind import bind
from papigen.errors import InputError
from papigen.interface import Kind
from papigen.model import CType, Field, Function, Parameter
from papigen.overlay import load_overlay

INT = CType("int")
KNOWN_RELEASES = ["6.0", "7.0", "7.1", "7.2"]


def function(name, returns=INT, **parameters):
    listed = tuple(Parameter(*each) for each in parameters.items())
    return Function(name=name, returns=returns, parameters=listed)


SUMS = function("PAPI_sums", terms=CType("int", 1, const=True), n=INT, total=CType("long long", 1))


@pytest.fixture
def bound(tmp_path):
    def bind_with(overlay="", *functions, model=None):
        model = model or sources.resolve(["7.0"]).model
        path = tmp_path / "mine.toml"
        path.write_bytes(overlay if isinstance(overlay, bytes) else overlay.encode())
        return bind(replace(model, functions=model.functions + functions), load_overlay([path]))

    return bind_with


def operation(binding, papi_name):
    return next(each for each in binding.interface.operations if each.papi_name == papi_name)


@pytest.mark.parametrize("given", [[], *([release] for release in KNOWN_RELEASES), KNOWN_RELEASES])
def test_every_function_is_bound_or_withheld(given):
    """With no source given, this checks the installed header."""
    model = sources.resolve(given).model
    binding = bind(model, load_overlay([]))
    withheld = [each for each in binding.interface.unbound if each.is_withheld]
    covered = {each.papi_name for each in (*binding.interface.operations, *withheld)}
    assert {each.name for each in model.functions} - covered == set()
    assert all(each.reason and each.instead for each in withheld)
    if given:
        assert binding.notes == ()
        assert len(withheld) <= 16


def test_the_overlay_names_only_what_some_release_has():
    model = sources.resolve(KNOWN_RELEASES).model
    overlay = load_overlay([])
    fields = {(struct.name, field.name) for struct in model.structs for field in struct.fields}
    described = {(struct, field) for struct, each in overlay.fields.items() for field in each}
    assert described - fields == set()
    assert set(overlay.descriptions) - {each.name for each in model.constants} == set()
    assert [
        group.name for group in bind(model, overlay).interface.groups if not group.members
    ] == []


def test_everything_of_a_known_release_has_a_doc():
    interface = bind(sources.resolve(["7.2"]).model, load_overlay([])).interface
    fields = [field for record in interface.records for field in record.fields]
    typed = [*interface.group("Event").members, *interface.group("Errno").members]
    everything = (*interface.operations, *interface.records, *fields, *typed)
    assert [each.name for each in everything if not each.doc] == []


def test_docs_say_from_which_release_a_name_exists():
    binding = bind(sources.resolve(KNOWN_RELEASES).model, load_overlay([]))
    constants = {each.c_name: each for each in binding.interface.constants}
    assert "since PAPI 7.2" in constants["PAPI_PARTIAL"].doc
    assert "since" not in constants["PAPI_EINVAL"].doc
    assert "Since PAPI 7.0." in operation(binding, "PAPI_get_dev_attr").doc


def test_scalars_are_inferred_and_reported(bound):
    new = function("PAPI_tag", EventSet=INT, EventCode=INT, label=CType("char", 1, const=True))
    binding = bound("", new)
    tag = operation(binding, "PAPI_tag")
    assert tag.receiver == "EventSet"
    assert [each.type.kind for each in tag.inputs] == [Kind.EVENT, Kind.TEXT]
    assert [each.type.kind for each in tag.outputs] == [Kind.INT]
    assert "inferred" in binding.notes[0]


def test_a_pointer_is_not_guessed_and_the_suggested_entry_binds_it(bound):
    binding = bound("", SUMS)
    assert [each.papi_name for each in binding.interface.unbound if not each.is_withheld] == [
        "PAPI_sums"
    ]
    suggested = binding.notes[0].split("--overlay:\n")[1].replace("LENGTH", "n")
    sums = operation(bound(suggested, SUMS), "PAPI_sums")
    assert [each.name for each in sums.arguments] == ["terms", "total"]


def test_a_name_that_the_core_has_is_not_taken(bound):
    binding = bound("", function("PAPI_doctor"))
    assert "Its name is taken" in binding.notes[0]
    assert "Its name is taken" in bound("", function("PAPI_event_info")).notes[0]
    renamed = bound('[functions.PAPI_doctor]\nname = "papi_doctor"', function("PAPI_doctor"))
    assert operation(renamed, "PAPI_doctor").c_name == "papigen_papi_doctor"


def test_an_entry_for_a_missing_function_is_only_noted(bound):
    assert "PAPI_later" in bound('[functions.PAPI_later]\nparams = ["x: out"]').notes[0]


def test_an_entry_for_a_function_with_another_prefix_is_not_called_missing(bound):
    [note] = bound("[functions.vendor_count]").notes
    assert "vendor_count" in note
    assert "only the functions named PAPI_* or PAPIF_*" in note


def test_a_pointer_field_waits_for_its_length_and_the_other_fields_keep_their_entries(bound):
    model = sources.resolve(["7.0"]).model
    extra = Field(name="loads", type=CType("double", 1))
    structs = tuple(
        replace(each, fields=(*each.fields, extra)) if each.name == "PAPI_hw_info_t" else each
        for each in model.structs
    )
    model = replace(model, structs=structs)
    assert "PAPI_hw_info_t.loads" in bound(model=model).notes[0]
    binding = bound('[structs.PAPI_hw_info_t.fields]\nloads = { length = "ncpu" }', model=model)
    fields = {each.name: each.type for each in binding.interface.record("HardwareInfo").fields}
    assert fields["loads"].is_list
    assert fields["virtualized"].kind is Kind.BOOL


SUMS_ENTRY = "# Mine.\n\n[functions.PAPI_sums]\n"


@pytest.mark.parametrize(
    ("overlay", "line", "words"),
    [
        ("\n[functions\n", 2, "not valid TOML"),
        (b"\n\n# caf\xe9\n", 3, "not UTF-8"),
        ("\nformat = 2\n", 2, "format 2"),
        ("format = true\n", 1, "format True"),
        ("\n[function.PAPI_sums]\n", 2, "Did you mean functions?"),
        ("[core.mine]\n", 1, "no such section"),
        ("functions = 3\n", 1, "must be a table"),
        ("[descriptions]\nPAPI_OK = 3\n", 2, "Give a string"),
        (SUMS_ENTRY + "parms = []", 4, "Did you mean params?"),
        (SUMS_ENTRY + "params = [1]", 4, "list of strings"),
        (SUMS_ENTRY + 'params = ["a"]', 4, "int PAPI_sums(const int *terms, int n, long long *"),
        (SUMS_ENTRY + 'params = ["a: in[", "n", "t: out"]', 4, "cannot read"),
        (SUMS_ENTRY + 'params = ["a: in[m]", "n", "t: out"]', 4, "'m', which is unknown"),
        (SUMS_ENTRY + 'params = ["a: out[n]", "n", "t: out"]', 4, "const int *"),
        (SUMS_ENTRY + 'params = ["a: in[n]", "n", "t"]', 4, "long long *"),
        (SUMS_ENTRY + 'params = ["a: in[n]", "n", "t: out bool"]', 4, "int64 where this says"),
        (SUMS_ENTRY + 'params = ["a: in Domian[n]", "n", "t: out"]', 4, "Did you mean Domain?"),
        (SUMS_ENTRY + 'params = ["a: in[n]", "n", "a: out"]', 4, "two parameters"),
        (
            SUMS_ENTRY + 'params = ["a: in[n]", "n", "t: out"]\nreturns = "pointer"',
            5,
            "returns int",
        ),
        (SUMS_ENTRY + 'params = ["a: in[n]", "n", "t: out"]\nname = "a b"', 5, "not a name"),
        (SUMS_ENTRY + 'params = ["a: in[n]", "n", "t: out"]\nname = "doctor"', 3, "is taken"),
        ('\n[functions.PAPI_read]\nwithheld = "no"', 2, "core implements"),
        ('[structs.PAPI_mh_info_t.fields]\nlevel = { length = "levls" }', 2, "mean levels?"),
        ('[structs.PAPI_mh_info_t.fields]\nlevels = { length = "levels" }', 2, "for an array"),
        ('[structs.PAPI_mh_info_t]\nname = "Other"', 2, "already has a name"),
        ('[groups.EventInfo]\nprefix = "PAPI_X"', 1, "cannot name a new type"),
        ('[groups.Domain]\nprefix = "PAPI_X"', 1, "already"),
    ],
)
def test_a_bad_overlay_names_its_file_and_line(bound, overlay, line, words):
    with pytest.raises(InputError) as raised:
        bound(overlay, SUMS)
    assert f"mine.toml:{line}: " in str(raised.value)
    assert words in str(raised.value)


def test_a_byte_order_mark_and_crlf_are_read(bound):
    binding = bound(b'\xef\xbb\xbf[descriptions]\r\nPAPI_OK = "fine"\r\n')
    assert next(c for c in binding.interface.constants if c.c_name == "PAPI_OK").doc == "fine"
