"""Snapshots keep the whole model but its prose, and are checked when they are read."""

import json
import re
import tomllib
from dataclasses import replace
from importlib import resources

import pytest

from papigen import snapshot, sources
from papigen.errors import InputError


def without_comments(declarations):
    return tuple(replace(each, comment="") for each in declarations)


def test_a_snapshot_loses_only_the_comments(papigen, real_header, real_model, tmp_path):
    path = tmp_path / "snapshot"
    path.write_text(papigen("inspect", "--papi", real_header, "--json").out)
    structs = [replace(it, fields=without_comments(it.fields)) for it in real_model.structs]
    assert sources.load(str(path)).model == replace(
        real_model,
        constants=without_comments(real_model.constants),
        structs=without_comments(structs),
        functions=without_comments(real_model.functions),
    )


@pytest.mark.parametrize("release", snapshot.bundled())
def test_bundled_snapshots_are_as_inspect_writes_them(papigen, release):
    text = snapshot.bundled()[release].read_text()
    assert papigen("inspect", "--papi", release, "--json").out == text
    assert json.loads(text)["release"] == release


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_snapshot_may_be_reformatted_and_saved_by_windows(tmp_path, encoding):
    data = json.loads(snapshot.bundled()["7.0"].read_text())
    path = tmp_path / "saved.json"
    path.write_text(json.dumps(data, indent=1, sort_keys=True), encoding=encoding, newline="\r\n")
    assert sources.load(str(path)).model == sources.load("7.0").model


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"format": 1', '"format": 2', "has format 2, and this papigen reads format 1"),
        ('"format": 1,', "", "not a papigen snapshot"),
        ('"format": 1,', '"format": 1', ":3: the snapshot is not valid JSON"),
        ('"release": "7.0"', '"release": 7.0', '"release" cannot be 7.0'),
        ('"release": "7.0"', '"release": "7.1"', "PAPI_VERSION is not that of its release"),
        ('"PAPI_OK"', '"PAPI_OK; exit(1)"', '"name" cannot be'),
        ('"PAPI_OK"', '"PAPI_EINVAL"', "has PAPI_EINVAL twice"),
        ('"value": -2,', '"value": "-2",', '(PAPI_ENOMEM): "value" cannot be "-2"'),
        ('"value": -2,', '"value": true,', '"value" cannot be true'),
        ('"value": -2,', '"value": -2, "value": 2,', 'the key "value" twice'),
        ('"value": -2,', "", '"value" is missing'),
        ('"kind": "error"', '"kind": "fault"', '"kind" cannot be "fault"'),
        ('"alias_of": "PAPI_ECMP"', '"alias_of": "PAPI_OK"', "PAPI_ESBSTR is an alias of no"),
        ('"bits": 1', '"bitz": 1', 'unknown key "bitz"'),
        ('"type": "int"', '"type": "int */"', '"type" cannot be'),
        ('"structs": [', '"structs": [1,', "structs[0]: it must be an object"),
    ],
)
def test_a_damaged_snapshot_is_refused(tmp_path, old, new, expected):
    path = tmp_path / "damaged.json"
    path.write_text(snapshot.bundled()["7.0"].read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=re.escape(expected)) as refusal:
        sources.load(str(path))
    assert str(refusal.value).startswith(str(path))


@pytest.fixture(scope="module")
def descriptions():
    text = (resources.files("papigen") / "descriptions.toml").read_text()
    return tomllib.loads(text)["descriptions"]


def test_every_known_preset_error_and_modifier_is_described(descriptions):
    constants = sources.resolve(list(snapshot.bundled())).model.constants
    assert {each.name for each in constants if each.kind != "other"} <= descriptions.keys()
    assert descriptions.keys() <= {each.name for each in constants}


def test_descriptions_are_phrases_and_not_the_headers_own(descriptions, real_model):
    comments = {each.comment.lower().rstrip(".") for each in real_model.constants}
    for phrase in descriptions.values():
        assert not re.match(r"[A-Z][a-z]", phrase)
        assert not phrase.endswith(".")
        assert phrase.lower() not in comments
