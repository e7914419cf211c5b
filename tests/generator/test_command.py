"""The papigen command from end to end."""

import os
import re
import subprocess
import sys
from pathlib import Path

import papigen as package


def run_apart(*arguments, cwd=None, **environment):
    path = str(Path(package.__file__).parents[1])
    command = [sys.executable, "-m", "papigen", *arguments]
    environment = os.environ | environment | {"PYTHONPATH": path}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, check=True)


def test_version_and_usage(papigen):
    assert re.fullmatch(r"papigen \d+\.\d+\.\d+\n", papigen("--version").out)
    assert papigen().status == 2
    assert "--out" in papigen("generate").err
    assert "one --papi" in papigen("inspect", "--papi", "7.0", "--papi", "7.1").err


def test_inspect_lists_every_name(papigen, real_header, real_model):
    status, text, _ = papigen("inspect")
    assert status == 0
    assert str(real_header) in text
    declarations = (*real_model.constants, *real_model.structs, *real_model.functions)
    assert {each.name for each in declarations} <= set(re.findall(r"\w+", text))
    assert re.search(r"PAPI_TOT_CYC +0x8000003b", text)


def test_the_same_input_gives_the_same_bytes(real_header, tmp_path, contents):
    for name, seed, locale in (("a", "1", "C"), ("b é", "2", "C.UTF-8")):
        arguments = ("generate", "--papi", real_header, "--out", name)
        run_apart(*arguments, cwd=tmp_path, PYTHONHASHSEED=seed, LC_ALL=locale)
    assert contents(tmp_path / "a") == contents(tmp_path / "b é")


def test_check_fails_until_the_tree_is_regenerated(papigen, tmp_path, contents):
    generate = ("generate", "--lang", "c", "--out", tmp_path, "--papi")
    assert papigen(*generate, "7.0").status == 0
    assert papigen(*generate, "7.0", "--check").status == 0
    before = contents(tmp_path)
    status, stale, _ = papigen(*generate, "7.2", "--check")
    assert status == 1
    assert f"{tmp_path}/c_core/" in stale
    assert contents(tmp_path) == before
    assert papigen(*generate, "7.2").status == 0
    assert papigen(*generate, "7.2", "--check").status == 0


def test_fewer_languages_give_the_tree_of_those_languages(papigen, tmp_path, contents):
    for languages, name in (("go,python", "shrunk"), ("Go", "shrunk"), ("go", "fresh")):
        arguments = ("--papi", "7.0", "--lang", languages, "--out", tmp_path / name)
        assert papigen("generate", *arguments).status == 0
    assert contents(tmp_path / "shrunk") == contents(tmp_path / "fresh")
    assert [path.name for path in (tmp_path / "shrunk/bindings").iterdir()] == ["go"]


def test_header_comments_reach_a_tree_only_from_a_real_header(
    papigen, copy_header, tmp_path, contents
):
    header = copy_header()
    with header.open("a") as file:
        file.write("#define PAPI_ENOVEL -90 /**< a quokka ate the counters */\n")
    snapshot = tmp_path / "novel.json"
    snapshot.write_text(papigen("inspect", "--papi", header, "--json").out)
    for source, has_comment in ((header, True), (snapshot, False)):
        out = tmp_path / f"from-{source.name}"
        assert papigen("generate", "--papi", source, "--out", out).status == 0
        everything = b"".join(contents(out).values())
        assert b"PAPI_ENOVEL" in everything
        assert (b"quokka" in everything) == has_comment
