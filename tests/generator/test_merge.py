"""A merged model has every release's names, each under a guard that is true where it exists."""

import subprocess

import pytest

from papigen import snapshot, sources
from papigen.compiler import find_compiler
from papigen.errors import InputError
from papigen.merge import merge


def guarded_names(model):
    names = {each.name: each.guard for each in (*model.constants, *model.structs, *model.functions)}
    for struct in model.structs:
        names |= {f"{struct.name}.{it.name}": it.guard or struct.guard for it in struct.fields}
    return names


def names_whose_guard_holds(merged, model):
    source = "#define PAPI_VERSION_NUMBER(a, b, c, d) ((a) << 24 | (b) << 16 | (c) << 8 | (d))\n"
    source += "".join(f"#define {it.name} {it.value}\n" for it in model.constants if it.is_macro)
    for name, guard in guarded_names(merged).items():
        source += f'#if {guard or 1}\n"{name}"\n#endif\n'
    command = [*find_compiler(), "-E", "-P", "-x", "c", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    return set(done.stdout.replace('"', "").split())


@pytest.mark.parametrize("release", snapshot.bundled())
def test_guards_select_exactly_each_known_release(release):
    merged = sources.resolve(list(snapshot.bundled())).model
    model = sources.load(release).model
    assert names_whose_guard_holds(merged, model) == guarded_names(model).keys()


def test_the_order_of_sources_does_not_matter():
    assert sources.resolve(["7.2", "6.0", "7.0"]) == sources.resolve(["6.0", "7.0", "7.2"])


def test_the_newest_value_wins_and_partial_names_say_where_they_exist():
    model = sources.resolve(["7.0", "7.1", "7.2"]).model
    constants = {each.name: each for each in model.constants}
    umasks, partial = constants["PAPI_NTV_ENUM_UMASKS"], constants["PAPI_PARTIAL"]
    assert (umasks.value, umasks.releases, umasks.guard) == (18, (), "")
    assert (partial.releases, partial.guard) == (("7.2",), "defined(PAPI_PARTIAL)")
    assert guarded_names(model)["PAPI_event_info_t.quals"] == "defined(PAPI_MAX_COMP_QUALS)"


def test_version_guards_are_open_at_both_ends(tiny_model):
    having = {"old": [2], "new": [9, 10], "middle": [9], "gap": [2, 10]}
    models = [
        tiny_model(
            "".join(f"int PAPI_{name}(void);" for name in having if minor in having[name]),
            f"7.{minor}",
        )
        for minor in (2, 9, 10)
    ]
    merged = merge(models)
    assert merged.releases == ("7.2", "7.9", "7.10")
    for model in models:
        assert names_whose_guard_holds(merged, model) == guarded_names(model).keys()
    for release, expected in (("5.7", {"PAPI_old", "PAPI_gap"}), ("8.0", {"PAPI_new", "PAPI_gap"})):
        bare = tiny_model("", release)
        assert names_whose_guard_holds(merged, bare) - guarded_names(bare).keys() == expected


def test_a_dropped_field_keeps_its_place_and_arrays_take_their_longest_length(tiny_model):
    old = tiny_model("typedef struct { char a[9]; int b; char *c; } PAPI_t;", "6.0")
    new = tiny_model("typedef struct { char a[4]; const char *c; int d; } PAPI_t;", "7.0")
    fields = merge([old, new]).structs[0].fields
    assert [(it.name, str(it.type), it.releases) for it in fields] == [
        ("a", "char[9]", ()),
        ("b", "int", ("6.0",)),
        ("c", "const char *", ()),
        ("d", "int", ("7.0",)),
    ]


def test_an_alias_that_parts_from_its_original_is_no_alias(tiny_model):
    old = tiny_model("#define PAPI_A 1\n#define PAPI_B 2", "6.0")
    new = tiny_model("#define PAPI_A 1\n#define PAPI_B PAPI_A", "7.0")
    assert merge([old, new]).constants[-1].alias_of == ""


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("typedef struct {{ {} x; }} PAPI_t;", "PAPI_t.x"),
        ("int PAPI_f({} *x);", "PAPI_f"),
        ("{} PAPI_f(void);", "PAPI_f"),
    ],
)
def test_an_incompatible_change_of_type_is_an_error(tiny_model, template, name):
    old, new = tiny_model(template.format("int"), "6.0"), tiny_model(template.format("long"), "7.0")
    with pytest.raises(InputError, match=f"cannot merge {name}: .*int.* 6.0 .*long.* 7.0"):
        merge([old, new])
